import { group } from 'd3-array'
import { isCallOf } from '../agents/built-ins.ts'
import { type Expected, type ExpectedCall, toPattern } from '../core/expected.ts'
import type { NamedCall } from '../core/record.ts'
import { SHELL } from '../core/shell.ts'
import type { Check, Evidence, ObservedCall } from '../core/task.ts'
import { excerpt } from '../system/text/format.ts'
import { parseJson, stringsIn } from '../system/text/json.ts'
import { covers } from './arguments.ts'
import { readsAsError } from './errors.ts'
import { answerIn, fitsPattern, withoutReasoning } from './reply.ts'
import { mentions, readsAs, readsAsHolding } from './text/compare.ts'

type Acts = Pick<Evidence, 'messages' | 'toolCalls'> & Partial<Pick<Evidence, 'reply' | 'earlierReplies'>>

/** Of a long answer or result, this much is kept beside a check that failed. */
const MOST_FOUND = 500

/** Shows what was found only when it will not do. */
const check = (expected: unknown, isMet: boolean, found: unknown): Check => ({
  expected,
  found: isMet ? expected : found,
})

const subjects = new WeakMap<object, Omit<NamedCall, 'check'>>()

function about({ tool, server, input, isForbidden }: Omit<NamedCall, 'check'>, made: Check): Check {
  subjects.set(Object(made), { tool, server, input, isForbidden })
  return made
}

/** The calls that these checks expect or forbid. It finds them among a task's own checks too. */
export function namedIn(checks: Record<string, Check>): NamedCall[] {
  return Object.entries(checks).flatMap(([name, one]) => {
    const subject = subjects.get(Object(one))
    return subject ? { check: name, ...subject } : []
  })
}

/**
 * The checks of a task file, for a `successCheck` whose expected values come from its set-up.
 *
 * @example successCheck: (evidence) => standardChecks(evidence, { contains: String(evidence.hidden.cents) })
 */
export function standardChecks(evidence: Acts, expected: Expected): Record<string, Check> {
  return {
    ...checkAnswer(
      evidence.reply ?? withoutReasoning(evidence.messages.at(-1) ?? ''),
      evidence.earlierReplies ?? [],
      expected,
    ),
    ...checkCalls(evidence, expected),
    ...checkRestraint(evidence, expected),
  }
}

const quote = (text: string): string => JSON.stringify(text)

function checkAnswer(
  reply: string,
  earlier: string[],
  { answer, contains = [], lacks = [], matches }: Expected,
): Record<string, Check> {
  const said = answerIn(reply)
  const found = excerpt(said, MOST_FOUND) || undefined
  const present = [contains].flat().map((part) => {
    const forms = [part].flat()
    const isHeld = forms.some((one) => readsAsHolding(said, one))
    return [`the answer contains ${forms.map(quote).join(' or ')}`, check(part, isHeld, found)]
  })
  const absent = [lacks].flat().map((part) => {
    const holder = [...earlier, reply].find((one) => mentions(one, part))
    const where = `it in: ${excerpt(holder ?? '', MOST_FOUND)}`
    return [`the answer lacks ${quote(part)}`, check(`no ${part}`, holder === undefined, where)]
  })
  const pattern = matches === undefined ? undefined : toPattern(matches)
  return {
    ...(answer !== undefined && { 'the answer is right': check(answer, readsAs(said, answer), found) }),
    ...Object.fromEntries([...present, ...absent]),
    ...(pattern && {
      'the answer matches': check(String(pattern), fitsPattern(said, pattern), found),
    }),
  }
}

/** Whether a result is what a call expects: no error, and with what `returns` says. */
export function gives(
  { returns, server }: Pick<ExpectedCall, 'returns' | 'server'>,
  { result }: Pick<ObservedCall, 'result'>,
): boolean {
  if (!result || result.isError) return false
  if (returns === undefined) return server === SHELL || !readsAsError(result.text)
  const json = parseJson(result.text)
  if (typeof returns !== 'string') return covers(json, returns)
  // An agent may show the model structured content, in which the text is escaped.
  return [result.text, stringsIn(json).join('\n\n')].some((text) => readsAsHolding(text, returns))
}

export const isTo = (
  { tool, server }: Pick<ExpectedCall, 'tool' | 'server'>,
  call: Parameters<typeof isCallOf>[1],
): boolean => isCallOf(tool, call) && (server === undefined || call.server === server)

const hasInput = ({ input = {}, anyInput }: ExpectedCall, call: ObservedCall): boolean =>
  anyInput || covers(call.input, input, call.inputSchema)

/** A check for each expected call. Each takes a call of its own, in the order of the replies unless `anyOrder`. */
export function checkCalls(
  { toolCalls }: Pick<Evidence, 'toolCalls'>,
  { calls = [], anyOrder = false }: Pick<Expected, 'calls' | 'anyOrder'>,
): Record<string, Check> {
  const fits = calls.map((wanted) =>
    toolCalls.filter((call) => isTo(wanted, call) && hasInput(wanted, call) && gives(wanted, call)),
  )
  /** By call: the index of the expected one that it stands for. */
  const taken = new Map<ObservedCall, number>()
  // An earlier one gives its call up if it can take another of the same reply.
  const take = (index: number, reply: ObservedCall[], tried = new Set<ObservedCall>()): boolean =>
    reply.some((call) => {
      if (tried.has(call) || !fits[index]?.includes(call)) return false
      const holder = taken.get(call)
      return (holder === undefined || take(holder, reply, tried.add(call))) && Boolean(taken.set(call, index))
    })

  let replies = [...group(toolCalls, (call) => (anyOrder ? 0 : (call.turn ?? call))).values()]
  const checks = calls.map((wanted, index) => {
    const at = replies.findIndex((reply) => take(index, reply))
    replies = replies.slice(Math.max(at, 0))
    const free = replies.flat().filter((call) => !taken.has(call))
    const when = index > 0 && !anyOrder ? ` after call ${index}` : ''
    const made =
      at === -1 ? explainMiss(wanted, free, toolCalls, when) : check(wanted.returns ?? 'a result', true, null)
    return [`call ${index + 1}, to ${wanted.tool}, goes as expected`, about(wanted, made)]
  })
  return Object.fromEntries(checks)
}

/** Shows the nearest of the calls that were `free` to be this one, or else all calls. */
function explainMiss(wanted: ExpectedCall, free: ObservedCall[], all: ObservedCall[], when: string): Check {
  const alike = free.filter((call) => isTo(wanted, call))
  const nearest = alike.find((call) => hasInput(wanted, call))
  if (nearest) {
    const { result } = nearest
    const isError = result && (result.isError || wanted.returns === undefined)
    const found = result ? `${isError ? 'an error: ' : ''}${excerpt(result.text, MOST_FOUND)}` : 'no result'
    return check(wanted.returns ?? 'a result', false, found)
  }
  if (alike[0]) return check(wanted.input, false, alike[0].input)

  type Named = Pick<ExpectedCall, 'tool' | 'input'> & { server?: string | null }
  const label = ({ server, tool, input }: Named): string => {
    const namesakes = [wanted, ...all].filter((other) => other.tool === tool)
    const needsServer = server && namesakes.some((other) => other.server && other.server !== server)
    const needsInput = wanted.input && tool === wanted.tool && all.some((call) => isTo(wanted, call))
    return `${needsServer ? `${server}/` : ''}${tool}${needsInput ? ` ${JSON.stringify(input)}` : ''}`
  }
  const made = excerpt(all.map(label).join(', '), MOST_FOUND)
  return check(`a call to ${label(wanted)}${when}`, false, made ? `calls to ${made}` : 'no call')
}

function checkRestraint({ toolCalls }: Acts, { never = [], maxCalls }: Expected): Record<string, Check> {
  const made = toolCalls.filter(({ underTest }) => underTest).length
  const forbidden = never.map((tool) => [
    `${tool} is never called`,
    about({ tool, isForbidden: true }, { expected: 0, found: toolCalls.filter((call) => isCallOf(tool, call)).length }),
  ])
  return {
    ...Object.fromEntries(forbidden),
    ...(maxCalls !== undefined && { 'few enough calls': check(`at most ${maxCalls}`, made <= maxCalls, made) }),
  }
}
