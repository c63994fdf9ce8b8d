import { z } from 'zod'
import { type Expected, type ExpectedCall, type Rubric, toPattern } from './expected.ts'
import { fieldsOf, inCode, objectOf } from './fields.ts'
import type { ExpectedCommand } from './shell.ts'

/** An empty text is in every answer, so its check could not fail. */
export const someText = z.string('Expected text').regex(/\S/, 'Expected some text')

const object = z.record(z.string(), z.json())

export const pattern = z
  .union([someText, inCode(z.instanceof(RegExp))], 'Expected a pattern')
  .superRefine((value, context) => {
    try {
      toPattern(value)
    } catch (error) {
      context.addIssue({ code: 'custom', message: error instanceof Error ? error.message : String(error) })
    }
  })

const returns = z.union([someText, object], 'Expected some text, or an object').optional()

const callSchema = objectOf<ExpectedCall>(
  {
    tool: someText,
    server: someText.optional(),
    input: object.optional(),
    returns,
    anyInput: z.boolean().optional(),
    addedLater: z.boolean().optional(),
  },
  'Expected a call, such as { tool: get_order, input: { id: 7 } }',
)

const commandSchema = objectOf<ExpectedCommand>(
  { run: someText, returns },
  'Expected a command, such as { run: git status }',
)

export const commandsSchema = z.array(commandSchema, 'Expected a list of commands').min(1)

export const stepsSchema = z
  .array(z.union([callSchema, commandSchema], 'Expected a call or a command'), 'Expected a list of calls')
  .min(1)

const texts = z.array(someText).min(1)

export const expectedFields = fieldsOf<Expected>({
  answer: someText.optional(),
  contains: z
    .union([someText, z.array(z.union([someText, texts])).min(1)], 'Expected some text, or a list of texts')
    .optional(),
  lacks: z.union([someText, texts], 'Expected some text, or a list of texts').optional(),
  matches: pattern.optional(),
  calls: z.array(callSchema, 'Expected a list of calls').min(1).optional(),
  anyOrder: z.boolean('Expected true or false').optional(),
  never: texts.optional(),
  maxCalls: z.int('Expected a whole number').min(0).optional(),
})

export const rubricSchema = objectOf<Rubric>({
  text: someText,
  good: z.array(someText).optional(),
  bad: z.array(someText).optional(),
})
