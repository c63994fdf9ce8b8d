import { originOf } from '../core/made-from.ts'
import type { Task } from '../core/task.ts'
import type { Variant } from '../core/variant.ts'
import { readsAsHolding } from '../grading/text/compare.ts'
import { escapeRegExp } from '../system/text/escape.ts'
import { isObject } from '../system/text/json.ts'

// A description that holds an answer passes its task, and helps no user.

/** The texts and numbers in a JSON value, without its keys. */
export function valuesIn(value: unknown): string[] {
  if (isObject(value)) return Object.values(value).flatMap(valuesIn)
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : []
}

/** Any text may hold these, so they give nothing away. */
const isTelling = (value: string): boolean =>
  /[\p{L}\d]/u.test(value) && !/^(yes|no|true|false|none|a|0|1)$/i.test(value)
const isId = (value: string): boolean => /^\S*[\d@]\S*$/.test(value)
const distinct = (values: string[]): string[] => [...new Set(values.map((value) => value.trim()))].filter(isTelling)

/** `hidden` is what the set-ups of tasks in code kept from the agent. */
export function answersOf(tasks: Task[], hidden: unknown): string[] {
  const returned = tasks.flatMap(({ calls = [] }) => calls.map(({ returns }) => returns))
  return distinct([
    ...valuesIn([hidden, tasks.map(({ answer, contains }) => [answer, contains])]),
    ...returned.flatMap((value) => (typeof value === 'string' ? value : valuesIn(value).filter(isId))),
  ])
}

export function idsOf(tasks: Task[], given: unknown): string[] {
  const words = tasks.flatMap(({ prompt }) => String(originOf(prompt)?.data ?? '').match(/\w(?:[\w@.-]*\w)?/g) ?? [])
  const inputs = tasks.map(({ calls = [] }) => calls.map(({ input }) => input))
  return distinct([...words, ...valuesIn([given, inputs])].filter(isId))
}

/** The first of `values` that a variant's words hold, and that the server's own do not. */
export function findCopy(
  { instructions, tools = {} }: Variant,
  values: string[],
  ownWords: string,
): string | undefined {
  const texts = valuesIn([
    instructions,
    Object.values(tools).map(({ name, description, parameters }) => [
      name?.replace(/[_.-]/g, ' '),
      description,
      parameters,
    ]),
  ])
  return values.find((value) => texts.some((text) => readsAsHolding(text, value)) && !readsAsHolding(ownWords, value))
}

export function withhold(text: string, answers: string[]): string {
  return answers
    .toSorted((x, y) => y.length - x.length)
    .reduce(
      (left, answer) => left.replace(new RegExp(`(?<![\\p{L}\\d])${escapeRegExp(answer)}(?![\\p{L}\\d])`, 'giu'), '…'),
      text,
    )
}
