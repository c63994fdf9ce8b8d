import type { JsonObject } from '../system/text/json.ts'

export interface ExpectedCall {
  /** The server's own name for the tool. */
  tool: string
  /** Needed only when two servers have a tool of that name. */
  server?: string
  /** The call has at least these arguments, in the types that the tool's schema takes. A scripted run sends exactly these. */
  input?: JsonObject
  /** Only a script must send `input`. For an argument that a model may word in many ways, such as a query. */
  anyInput?: boolean
  /** Its result holds this text; or is JSON, with at least these fields. */
  returns?: string | JsonObject
  /** The server adds the tool during the session, so the gates do not look for it. */
  addedLater?: boolean
}

/** Checks that need no code. Those on the answer read the agent's last reply, as a person would. */
export interface Expected {
  /** The answer is this and no more. The prompt gains a sentence that asks for it alone, in a `<response>` element. */
  answer?: string
  /** The answer holds this, or each of these, as whole words and numbers. Of a list within the list, any one will do. */
  contains?: string | (string | string[])[]
  /** The reply holds none of these. */
  lacks?: string | string[]
  /** The answer matches this pattern. */
  matches?: string | RegExp
  /** These calls succeed, in this order. Other calls are allowed. Without a `script`, a scripted run plays them. */
  calls?: ExpectedCall[]
  /** `calls` may come in any order. Calls in one reply always may. */
  anyOrder?: boolean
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

/** A task's checks that need no code; undefined when it has none. */
export function expectedOf(task: Expected): Expected | undefined {
  const { answer, contains, lacks, matches, calls, anyOrder, never, maxCalls } = task
  const expected = { answer, contains, lacks, matches, calls, anyOrder, never, maxCalls }
  return Object.values(expected).some((value) => value !== undefined) ? expected : undefined
}
