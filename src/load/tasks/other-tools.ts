import { isObject } from '../../system/text/json.ts'
import { suggest } from '../../system/text/suggest.ts'
import type { Problem } from '../problems.ts'
import { asText, fieldNamed } from './fields.ts'
import { Literal, Malformed } from './format.ts'

// Rows that were written for Inspect, mcp-builder or promptfoo.

type Fields = Record<string, unknown>

/** A field that is a slip away from one of these was meant as a check. */
const CHECKS = ['answer', 'target', 'contains', 'lacks', 'matches', 'rubric', 'calls', 'never', 'maxCalls', 'choices']

/** What to change in a row of a form that cannot be read. */
export function explainForeign(row: Fields): Problem | undefined {
  const names = Object.keys(row)
  const expected = names.find((name) => name.startsWith('__expected') || name === 'assert')
  if (expected) {
    const message = `"${expected}" is promptfoo's. Put the whole request in "prompt", and write equals as "answer", contains and icontains as "contains", not-contains as "lacks", regex as "matches" and llm-rubric as "rubric".`
    return { path: [expected], message }
  }
  const needed = names.find((name) => ['files', 'setup'].includes(name) && Object.keys(Object(row[name])).length > 0)
  if (needed) {
    return {
      path: [needed],
      message: `A task file cannot give "${needed}". Remove it, or write the task in code, with a "setup".`,
    }
  }
  if (names.some((name) => fieldNamed(name) === 'prompt')) return undefined
  const isList = (value: unknown): boolean =>
    Array.isArray(value) && isObject(value[0]) && !(value[0] instanceof Literal)
  const list = names.find((name) => !fieldNamed(name) && isList(row[name]))
  return list === undefined
    ? undefined
    : { path: [list], message: `The list is under "${list}". Rename that to "tasks".` }
}

/** Other tools' datasets carry fields of their own, which are left out. A row with a `prompt` is ours, and may not. */
export function fromOtherTool(row: Fields, line: number): Fields {
  const asked = Object.keys(row).find((name) => /^(input|question)$/i.test(name.trim()))
  if (asked === undefined) return row
  const { choices, ...rest } = row
  const isOurs = ([name, value]: [string, unknown]): boolean =>
    fieldNamed(name) ? value !== null || CHECKS.includes(name) : suggest(name, CHECKS) !== ''
  const fields = Object.fromEntries(Object.entries(rest).filter(isOurs))
  return choices ? withChoices(fields, asked, choices, line) : fields
}

/** As Inspect's multiple_choice does: the prompt lists the choices by letter, and the answer is the target's letters. */
function withChoices({ target, answer, ...fields }: Fields, asked: string, choices: unknown, line: number): Fields {
  // In CSV they are one cell.
  const listed = typeof choices === 'string' ? choices.split(choices.includes(',') ? ',' : ' ') : [choices].flat()
  const texts = listed.map((choice) => String(asText(choice)).trim())
  const letters = texts.map((_, index) => (index < 26 ? String.fromCharCode(65 + index) : String(index - 25)))
  const named = [target ?? answer ?? []].flat().map((one) => String(asText(one)).trim())
  const right = named.map((one) => (letters.includes(one) ? one : (letters[texts.indexOf(one)] ?? one.toUpperCase())))
  // A number could count from 0 or from 1.
  if (right.some((letter) => !letters.includes(letter))) {
    throw new Malformed(line, `The target "${named.join(', ')}" is none of the choices. Give its letter or its text.`)
  }
  const request = [
    ...texts.map((text, index) => `${letters[index]}) ${text}`),
    right.length > 1
      ? 'Answer with the letters of all the right choices, in order and with commas between them.'
      : 'Answer with the letter of the right choice.',
  ]
  const question = fields[asked]
  const messages = Array.isArray(question) ? question : [{ role: 'user', content: question }]
  return {
    ...fields,
    [asked]: [...messages, { role: 'user', content: request.join('\n') }],
    ...(right.length > 0 && { answer: right.sort().join(', ') }),
  }
}
