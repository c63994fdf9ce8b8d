import { containsSource } from '../core/contains.ts'
import { type Expected, type ExpectedCall, toPattern } from '../core/expected.ts'
import type { Check, Evidence, ObservedCall } from '../core/task.ts'
import { excerpt } from '../system/text/format.ts'
import { isObject, parseJson, stringsIn } from '../system/text/json.ts'

type Acts = Pick<Evidence, 'messages' | 'toolCalls'>

/** Of a long answer or result, this much is kept beside a check that failed. */
const MOST_FOUND = 500

/** Shows what was found only when it will not do. */
const check = (expected: unknown, isMet: boolean, found: unknown): Check => ({
  expected,
  found: isMet ? expected : found,
})

/** The agent's last message, or what is inside the last `<response>` element of that. Undefined when it said nothing. */
function finalAnswer({ messages }: Pick<Evidence, 'messages'>): string | undefined {
  const last = messages.at(-1)
  const inside = [...(last ?? '').matchAll(/<response>((?:(?!<response>).)*?)<\/response>/gs)].at(-1)?.[1]
  return (inside ?? last)?.trim()
}

/**
 * The checks of a task file, for a `successCheck` whose expected values come from its set-up.
 *
 * @example successCheck: (evidence) => standardChecks(evidence, { contains: String(evidence.hidden.cents) })
 */
export function standardChecks(evidence: Acts, expected: Expected): Record<string, Check> {
  return {
    ...checkAnswer(evidence, expected),
    ...checkCalls(evidence, expected),
    ...checkRestraint(evidence, expected),
  }
}

function checkAnswer(evidence: Acts, { answer, contains = [], matches }: Expected): Record<string, Check> {
  const said = finalAnswer(evidence)
  const found = said && excerpt(said, MOST_FOUND)
  const isSame = (text: string): boolean => said?.replace(/\r\n?/g, '\n') === text.replace(/\r\n?/g, '\n').trim()
  const parts = [contains]
    .flat()
    .map((part) => [`the answer contains ${JSON.stringify(part)}`, check(part, holds(said, part), found)])
  return {
    ...(answer !== undefined && { 'the answer is right': check(answer, isSame(answer), found) }),
    ...Object.fromEntries(parts),
    ...(matches !== undefined && {
      'the answer matches': check(
        String(toPattern(matches)),
        said !== undefined && toPattern(matches).test(said),
        found,
      ),
    }),
  }
}

function holds(text: string | undefined, part: string): boolean {
  if (part.trim() === '') throw new Error('An empty text is in every answer, so its check could not fail.')
  return new RegExp(containsSource(part), 'iu').test(text?.normalize() ?? '')
}

/** Whether `found` has at least the fields of `expected`. Lists must have the same length. */
function covers(found: unknown, expected: unknown): boolean {
  if (!isObject(expected)) return found === expected
  if (!isObject(found) || Array.isArray(found) !== Array.isArray(expected)) return false
  if (Array.isArray(expected) && found.length !== expected.length) return false
  return Object.entries(expected).every(([key, value]) => covers(found[key], value))
}

const isTo = ({ tool, server }: ExpectedCall, call: ObservedCall): boolean =>
  call.tool === tool && (server === undefined || call.server === server)

export function gives({ returns }: ExpectedCall, { result }: Pick<ObservedCall, 'result'>): boolean {
  if (!result || result.isError) return false
  if (returns === undefined) return true
  if (typeof returns !== 'string') return covers(parseJson(result.text), returns)
  // An agent may show the model structured content, in which the text is escaped.
  return holds(result.text, returns) || holds(stringsIn(parseJson(result.text)).join('\n'), returns)
}

/** Each expected call takes the earliest that fits after the one before it. */
export function checkCalls({ toolCalls }: Acts, { calls = [] }: Expected): Record<string, Check> {
  let from = 0
  const checks = calls.map((wanted, index) => {
    const later = toolCalls.slice(from)
    const alike = later.filter((call) => isTo(wanted, call))
    const withInput = alike.filter(({ input }) => covers(input, wanted.input ?? {}))
    const made = withInput.find((call) => gives(wanted, call))
    if (made) from += later.indexOf(made) + 1
    const name = `call ${index + 1}, to ${wanted.tool}, goes as expected`
    const [nearest] = withInput
    if (nearest) {
      const { result } = nearest
      const found = result ? `${result.isError ? 'an error: ' : ''}${excerpt(result.text, MOST_FOUND)}` : 'no result'
      return [name, check(wanted.returns ?? 'a result', made !== undefined, found)]
    }
    if (alike[0]) return [name, check(wanted.input, false, alike[0].input)]
    const order = toolCalls.map(({ tool }) => tool).join(', ')
    return [
      name,
      check(
        `a call to ${wanted.tool}${index > 0 ? ` after call ${index}` : ''}`,
        false,
        order ? `calls to ${order}` : 'no call',
      ),
    ]
  })
  return Object.fromEntries(checks)
}

function checkRestraint({ toolCalls }: Acts, { never = [], maxCalls }: Expected): Record<string, Check> {
  const made = toolCalls.filter(({ underTest }) => underTest).length
  const forbidden = never.map((tool) => [
    `${tool} is never called`,
    { expected: 0, found: toolCalls.filter((call) => call.tool === tool).length },
  ])
  return {
    ...Object.fromEntries(forbidden),
    ...(maxCalls !== undefined && { 'few enough calls': check(`at most ${maxCalls}`, made <= maxCalls, made) }),
  }
}
