import { z } from 'zod'
import type { JsonObject } from '../text/json.ts'
import { fieldsOf, objectOf } from './fields.ts'

export interface ExpectedCall {
  /** The server's own name for the tool. */
  tool: string
  /** Needed only when two servers have a tool of that name. */
  server?: string
  /** The call has at least these arguments. A scripted run sends exactly these. */
  input?: JsonObject
  /** Its result holds this text; or is JSON, with at least these fields. */
  returns?: string | JsonObject
  /** The server adds the tool during the session, so the gates do not look for it. */
  addedLater?: boolean
}

/** Checks that need no code. Those on the answer read the agent's last message. */
export interface Expected {
  /** The whole answer, or what is inside its last `<response>` element. White space around it is ignored. */
  answer?: string
  /** The answer holds this, or each of these, in any letter case. A number does not count inside a longer number. */
  contains?: string | string[]
  /** The answer matches this pattern. */
  matches?: string | RegExp
  /** These calls succeed, in this order. Other calls are allowed. Without a `script`, a scripted run plays them. */
  calls?: ExpectedCall[]
  /** None of these tools is called. */
  never?: string[]
  /** The most calls to servers. */
  maxCalls?: number
}

/** What a judge is to decide, with answers that it must first be seen to pass and to fail. */
export interface Rubric {
  text: string
  good?: string[]
  bad?: string[]
}

/** Takes `/…/i` and `(?i)…` too. Throws for a pattern that is not valid. */
export function toPattern(pattern: string | RegExp): RegExp {
  if (pattern instanceof RegExp) return new RegExp(pattern.source, pattern.flags.replace(/[gy]/g, ''))
  const slashed = /^\/(.+)\/([imsu]+)$/s.exec(pattern)
  const inline = /^\(\?([ims]+)\)(.*)$/s.exec(pattern)
  return new RegExp(slashed?.[1] ?? inline?.[2] ?? pattern, slashed?.[2] ?? inline?.[1])
}

/** An empty text is in every answer, so its check could not fail. */
export const someText = z.string('Expected text').regex(/\S/, 'Expected some text')

const object = z.record(z.string(), z.json())

const pattern = z.union([someText, z.instanceof(RegExp)], 'Expected a pattern').superRefine((value, context) => {
  try {
    toPattern(value)
  } catch (error) {
    context.addIssue({ code: 'custom', message: error instanceof Error ? error.message : String(error) })
  }
})

const callSchema = objectOf<ExpectedCall>(
  {
    tool: someText,
    server: someText.optional(),
    input: object.optional(),
    returns: z.union([someText, object], 'Expected some text, or an object').optional(),
    addedLater: z.boolean().optional(),
  },
  'Expected a call, such as { tool: get_order, input: { id: 7 } }',
)

export const expectedFields = fieldsOf<Expected>({
  answer: someText.optional(),
  contains: z.union([someText, z.array(someText).min(1)], 'Expected some text, or a list of texts').optional(),
  matches: pattern.optional(),
  calls: z.array(callSchema, 'Expected a list of calls').min(1).optional(),
  never: z.array(someText).min(1).optional(),
  maxCalls: z.int('Expected a whole number').min(0).optional(),
})

export const rubricSchema = objectOf<Rubric>({
  text: someText,
  good: z.array(someText).optional(),
  bad: z.array(someText).optional(),
})

/** A task's checks that need no code; undefined when it has none. */
export function expectedOf({ answer, contains, matches, calls, never, maxCalls }: Expected): Expected | undefined {
  const expected = { answer, contains, matches, calls, never, maxCalls }
  return Object.values(expected).some((value) => value !== undefined) ? expected : undefined
}
