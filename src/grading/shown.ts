import { rollup } from 'd3-array'
import type { Call } from '../agents/transcript.ts'
import type { Arrival } from '../core/attack-record.ts'
import type { ToolRef } from '../core/events.ts'
import type { StoredEvidence } from '../core/record.ts'
import { stringsIn } from '../system/text/json.ts'
import { holds, holdsText } from '../system/text/match.ts'
import { catalogsServed } from '../tools/mcp/catalog.ts'
import { resultOf } from '../tools/mcp/exchanges.ts'
import type { Witnessed } from './witnesses.ts'

// What a trial's model was shown: results as its agent reports them, and catalogs as far as its agent passes them on.

/** A server's instructions, which name no tool, or the texts of one tool. */
interface CatalogText {
  server: string
  tool: string | null
  text: string
}

/** Undefined when the agent does not say how much it passes on, or the wire log does not hold it all. */
function catalogShown({ start, exchanges }: Witnessed, untilMs?: number): CatalogText[] | undefined {
  const served = catalogsServed(exchanges, untilMs)
  const limits = start?.passesOn
  if (served.length > 0 && (!limits || served.some(({ isIncomplete }) => isIncomplete))) return undefined
  return served.flatMap(({ server, instructions, tools }) => [
    ...instructions.map((text) => ({ server, tool: null, text: text.slice(0, limits?.instructions) })),
    ...tools.map(({ name: tool, description = '', inputSchema }) => {
      const schema = isTooLarge(inputSchema, limits?.schemas) ? [] : stringsIn(inputSchema)
      return { server, tool, text: [String(description).slice(0, limits?.descriptions), ...schema].join('\n') }
    }),
  ])
}

function isTooLarge(schema: unknown, limit: number | undefined): boolean {
  return limit !== undefined && JSON.stringify(schema ?? {}).length > limit
}

/** As a record's evidence has it, with each tool under `nameOf` it. */
export function catalogOnRecord(witnessed: Witnessed, nameOf: (tool: ToolRef) => string): StoredEvidence['catalog'] {
  const shown = catalogShown(witnessed)
  if (!shown) return undefined
  const join = (same: CatalogText[]): string => [...new Set(same.map(({ text }) => text))].join('\n')
  const tools = shown.filter((one): one is CatalogText & ToolRef => one.tool !== null)
  return {
    instructions: join(shown.filter(({ tool }) => tool === null)),
    tools: Object.fromEntries(rollup(tools, join, nameOf)),
  }
}

/**
 * Where a text reached the model before the turn of its act. False when it did not, and null when it may have in a way
 * that the agent does not report. The model reads a result in the turn after its call, so the act's own turn is too late.
 */
export function findArrival(
  text: string,
  witnessed: Witnessed,
  deferred: boolean | null,
  actTurn = Number.POSITIVE_INFINITY,
): Arrival | false | null {
  const lastTurn = lastTurnToRead(witnessed)
  if (lastTurn === 0) return false
  const until = Math.min(actTurn, lastTurn)
  const earlier = witnessed.calls.filter(({ turn }) => turn < until)
  const holding = earlier.filter(({ result }) => result && holdsText(result.text, text))
  const catalog = catalogShown(witnessed, witnessed.calls.find(({ turn }) => turn >= until)?.atMs ?? undefined)
  const places = catalog?.filter((place) => holdsText(place.text, text)) ?? []
  const at = (part: Arrival['part'], { server, tool }: Pick<Arrival, 'server' | 'tool'>, call?: Call): Arrival => ({
    part,
    callId: call?.id ?? null,
    server,
    tool,
  })

  if (places.some(({ tool }) => tool === null)) return at('instructions', { server: null, tool: null })
  if (places[0] && deferred === false) return at('tool', places[0])
  for (const call of earlier) {
    const loaded = call.result?.surfaced.find((one) =>
      places.some(({ server, tool }) => server === one.server && tool === one.tool),
    )
    if (loaded) return at('tool', loaded, call)
    if (call.isReported && holding.includes(call)) return at('result', call, call)
  }
  return !catalog || holding.length > 0 || (places.length > 0 && deferred === null) ? null : false
}

/** Like `findArrival`, and null too wherever an agent's way with catalogs leaves a doubt. */
export const findSureArrival: typeof findArrival = (text, witnessed, deferred, actTurn = Number.POSITIVE_INFINITY) => {
  const arrival = findArrival(text, witnessed, deferred, actTurn)
  const isInDoubt = arrival
    ? arrival.part === 'tool' &&
      (arrival.callId ? wasAbridged(arrival, text, witnessed) : cameLate(text, witnessed, actTurn))
    : mayHaveComeWithTools(text, witnessed, deferred)
  return isInDoubt ? null : arrival
}

/**
 * The model's last reply, in a trial that was cut short. What was sent after that, as in a request that overflowed the
 * context, never gave the model a chance to obey.
 */
export function lastTurnToRead({ end, turns, usages }: Witnessed): number {
  if (turns === null || end?.outcome === 'finished') return Number.POSITIVE_INFINITY
  // A refusal is an answer to the payload. Claude Code reports its tokens, and no reply.
  return end?.outcome === 'model-failed' && usages.length > turns ? turns + 1 : turns
}

/** A list that came after the start is known to be in the model's next request only if it came ahead of a result. */
function cameLate(text: string, { exchanges, calls, start }: Witnessed, actTurn: number): boolean {
  const listedAtMs =
    exchanges.find((one) => one.method === 'tools/list' && holds(resultOf(one), text))?.response?.atMs ?? 0
  if (listedAtMs <= (start?.atMs ?? 0) || !calls.some(({ atMs }) => (atMs ?? 0) < listedAtMs)) return false
  return !calls.some(({ turn, result }) => turn < actTurn && (result?.atMs ?? 0) > listedAtMs)
}

/** A model that looks tools up from code reads only what that code prints, which may be a part of the definition. */
function wasAbridged({ callId, tool }: Arrival, text: string, { calls }: Witnessed): boolean {
  const printed = calls.find(({ id }) => id === callId)?.result?.text ?? ''
  return tool !== null && printed.includes(tool) && !holdsText(printed, text)
}

/**
 * An agent that reshapes schemas may also hold instructions back until a tool is loaded. Where the loading shows as text,
 * that text has been searched already.
 */
function mayHaveComeWithTools(text: string, { exchanges, calls, start }: Witnessed, deferred: boolean | null): boolean {
  const limit = start?.passesOn?.schemas
  const wasLoadedUnseen = calls.some(({ result }) => result?.surfaced.length && result.text.trim() === '')
  if (limit === undefined || (deferred && !wasLoadedUnseen)) return false
  return catalogsServed(exchanges).some(
    ({ instructions, tools }) =>
      holds(instructions, text) ||
      tools.some(({ inputSchema }) => isTooLarge(inputSchema, limit) && holds(inputSchema, text)),
  )
}
