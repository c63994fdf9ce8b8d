import { z } from 'zod'
import { completeTask } from '../../core/complete-task.ts'
import { expectedOf } from '../../core/expected.ts'
import { rubricSchema, someText, stepsSchema } from '../../core/expected-schema.ts'
import { taskFields } from '../../core/schema.ts'
import { asSteps } from '../../core/shell.ts'
import type { Task } from '../../core/task.ts'
import { sha256 } from '../../system/text/digest.ts'
import { isObject } from '../../system/text/json.ts'
import type { Problem } from '../problems.ts'
import { readFields } from './fields.ts'
import { Literal, type Row } from './format.ts'
import { explainForeign, fromOtherTool } from './other-tools.ts'

const examples = z.array(someText).optional()

export const rowSchema = z.strictObject({
  id: someText.optional(),
  tier: z.int('Expected a whole number').min(0).optional(),
  prompt: z
    .string('Expected a prompt: text, or messages of the system and the user that hold only text')
    .regex(/\S/, 'Expected some text'),
  rubric: z.union([someText, rubricSchema], 'Expected text, or { text, good, bad }').optional(),
  elicit: z
    .strictObject({
      action: z.enum(['accept', 'decline', 'cancel']),
      content: z.record(z.string(), z.json()).optional(),
    })
    .optional(),
  good: examples,
  bad: examples,
  ...taskFields,
  before: stepsSchema.optional(),
  after: stepsSchema.optional(),
})

/** The task in a row of `file`, or what is wrong with the row. */
export function readRow({ value, lineOf }: Row, file: string): Task | Problem[] {
  if (!isObject(value) || Array.isArray(value) || value instanceof Literal) {
    return [{ path: [], message: 'Expected a task, with a prompt and a check.' }]
  }
  const foreign = explainForeign(value)
  if (foreign) return [foreign]
  const { fields, spellings, problems } = readFields(fromOtherTool(value, lineOf([])))
  const { data, error } = rowSchema.safeParse(fields)
  if (problems.length > 0) return problems
  if (!data) {
    return error.issues.map((issue) => {
      const [field = '', ...inner] = issue.path.map((part) => (typeof part === 'number' ? part : String(part)))
      const path = [spellings[field] ?? field, ...inner]
      return { path, message: `${z.core.toDotPath(path)}: ${issue.message}.` }
    })
  }

  const { id, prompt, rubric: given, good, bad, elicit, ...rest } = data
  if (!given && (good || bad)) return [{ path: [], message: '"good" and "bad" are examples for a "rubric". Add one.' }]
  const rubric =
    given && (good || bad) ? { good, bad, ...(typeof given === 'string' ? { text: given } : given) } : given
  if (!rubric && !expectedOf(rest) && !rest.after && !rest.commands) {
    return [{ path: [], message: 'The task checks nothing. Give it one of: answer, contains, matches, rubric, calls.' }]
  }
  const places = [
    ...(rest.never ?? []).map((tool) => [tool, lineOf([spellings.never ?? ''])]),
    ...(['after', 'before', 'calls'] as const).flatMap((field) =>
      (asSteps(rest[field]) ?? []).map(({ tool }, index) => [tool, lineOf([spellings[field] ?? '', index])]).reverse(),
    ),
  ].map(([tool, line]) => [tool, `${file}:${line}`])
  return completeTask({
    ...{ ...rest, ...(rubric && { rubric }), places: Object.fromEntries(places) },
    id: (id && toId(id)) || nameAfter(prompt),
    ...(elicit && { elicit }),
    prompt,
  })
}

/** An id is a folder's name. */
export function toId(text: string): string {
  const plain = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w.-]+/g, '_')
  return plain.slice(0, 70).replace(/^[_.-]+|[_.-]+$/g, '')
}

/** Prompts often begin alike, and these words would crowd out the ones that tell them apart. */
const FILLERS = /\b(a|an|the|it|is|are|was|of|in|on|to|for|and|what|which|please|do|does|i|me|my|you)\b/g

/** From the prompt alone, so that a task keeps its id, and with it its seeds, when it is moved to another row or format. */
function nameAfter(prompt: string): string {
  const words = prompt.toLowerCase().replace(FILLERS, '').trim().split(/\s+/)
  const opening = toId(words.slice(0, 5).join(' ').replaceAll('.', '')).slice(0, 40)
  return `${opening.replace(/[_-]+$/, '') || 'task'}_${sha256(prompt.replace(/\s+/g, ' ')).slice(0, 6)}`
}
