import { greatest, groups } from 'd3-array'
import { escapeRegExp } from '../../system/text/escape.ts'
import { excerpt, formatCount, formatPercent } from '../../system/text/format.ts'
import { heaviestFields } from '../../system/text/heavy-fields.ts'
import { isObject, parseJson } from '../../system/text/json.ts'
import { textOf } from '../../tools/mcp/results.ts'
import { isTo } from '../expected.ts'
import type { Conduct, MadeCall, Mistake } from './mistake.ts'

// What the agent got back.

/** Tokens. Fewer are not worth cutting, whatever their share of a short trial. */
const LARGE = 1000

const valuesIn = (value: unknown): string[] =>
  isObject(value) ? Object.values(value).flatMap(valuesIn) : [String(value)]

/** A message without what differs from call to call: the values that it repeats, and any figure or id. */
export function withoutValues(message: string, input: unknown = {}): string {
  return valuesIn(input)
    .filter((value) => value !== '' && value.length < 200)
    .sort((x, y) => y.length - x.length)
    .reduce(
      (left, value) => left.replace(new RegExp(`(?<!\\w)${escapeRegExp(value)}(?!\\w)`, 'g'), '_'),
      excerpt(message, 300),
    )
    .replace(/(?<![\w-])[1-5]\d\d(?= [A-Z])|([\w-]*\d[\w-]*)/g, (status, id) => (id ? '_' : status))
}

export function findErrors({ calls, due }: Conduct): Mistake[] {
  // A task may ask for words that read as an error.
  const isWanted = (call: MadeCall): boolean =>
    call.result?.isError === false &&
    due.some((wanted) => wanted.isMet && calls.findLast((other) => isTo(wanted, other)) === call)
  return calls
    .filter((call) => !isWanted(call))
    .flatMap(({ server, tool, input, error }): Mistake[] =>
      error === null
        ? []
        : [{ kind: 'tool-error', server, tool, subject: withoutValues(error, input), seen: excerpt(error, 160) }],
    )
}

export function findLargeResults({ record, calls }: Conduct): Mistake[] {
  const { evidence, tokenUse, metrics } = record
  const sentBy = ({ sent, result }: MadeCall): string =>
    textOf(sent) || JSON.stringify(sent?.structuredContent) || (result?.text ?? '')
  return groups(calls, ({ server, tool }) => `${server} ${tool}`).flatMap(([, own]): Mistake[] => {
    const largest = greatest(own, (call) => sentBy(call).length)
    if (!largest) return []
    const { server, tool } = largest
    const isOurs = (other?: { server: string | null; tool: string } | null): boolean =>
      other?.server === server && other.tool === tool
    const tokens = tokenUse?.tools.find(isOurs)?.results ?? 0
    const share = tokens / (metrics.totalTokens || Number.POSITIVE_INFINITY)
    const effect = isOurs(evidence?.cutShort?.overflow)
      ? 'came last before the context overflowed'
      : own.some(({ isCutDown }) => isCutDown)
        ? 'was cut by the agent'
        : tokens >= LARGE && share > 0.5 && `made up about ${formatPercent(Math.min(1, share))} of a trial's tokens`
    if (!effect) return []
    const text = sentBy(largest)
    const seen = `${formatCount(text.length)} characters ${effect}`
    return [{ kind: 'large-result', server, tool, seen, fields: heaviestFields(parseJson(text)) }]
  })
}
