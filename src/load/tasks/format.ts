import { lineAt } from '../../system/text/line-at.ts'
import type { FieldPath } from '../problems.ts'

/** A number or a boolean, with its spelling in the file. Where text is meant, `007` stays `007`. */
export class Literal {
  readonly text: string
  readonly value: number | boolean

  constructor(text: string, value: number | boolean) {
    this.text = text
    this.value = value
  }
}

/** One task as a file has it, not yet checked. */
export interface Row {
  value: unknown
  /** The line of a field, or of the nearest thing around it. */
  lineOf(path: FieldPath): number
}

/** Reads a file's text. It throws `Malformed` for one that is not of its format. */
export type TaskFormat = (text: string) => Row[]

export class Malformed extends Error {
  readonly line: number

  constructor(line: number, problem: string) {
    super(problem)
    this.line = line
  }
}

export const MOST_NESTING = 32

export const tooDeep = (line: number): Malformed => new Malformed(line, `It is nested more than ${MOST_NESTING} deep.`)

/** A parser would run out of stack, and slowly. */
export function refuseDeepBrackets(text: string): void {
  let depth = 0
  for (const { 0: token, index } of text.matchAll(/"(?:[^"\\\n]|\\.)*"|[[\]{}]/g)) {
    depth = Math.max(0, depth + ('[{'.includes(token) ? 1 : ']}'.includes(token) ? -1 : 0))
    // Brackets in plain text need not be closed, so this leaves room for them.
    if (depth > 20 * MOST_NESTING) throw tooDeep(lineAt(text, index))
  }
}

export const NO_LIST = 'Expected a list of tasks, each with a prompt and a check.'
