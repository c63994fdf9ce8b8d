import { flatGroup, max, sum } from 'd3-array'
import { mediaBlock } from '../../agents/dialects/request.ts'
import type { TokenUse } from '../../core/record.ts'
import type { Witnessed, WitnessedCall } from '../../grading/witnesses.ts'
import { partsOf } from '../../tools/mcp/results.ts'

/** Undefined for a trial without a server. A call's arguments are paid for once as output, and then in each later request. */
export async function measureTokenUse({ calls, turns, exchanges }: Witnessed): Promise<TokenUse | undefined> {
  if (exchanges.length === 0) return undefined
  const { countContent } = await import('../../agents/scripted/tokens.ts')
  const requests = turns ?? (max(calls, ({ turn }) => turn) ?? 0) + 1
  const later = ({ turn }: WitnessedCall): number => Math.max(0, requests - turn)
  // Events hold a result's text alone.
  const imagesOf = ({ sent }: WitnessedCall): unknown[] =>
    partsOf(sent).flatMap(({ type, mimeType, data }) =>
      type === 'image' ? mediaBlock(String(mimeType), String(data)) : [],
    )
  const shares = calls.flatMap((call) => [
    {
      ...{ server: call.server, tool: call.tool, loadedIn: 0 },
      arguments: countContent({ name: call.name, input: call.input }) * (later(call) + 1),
      results: countContent([call.result?.text ?? '', imagesOf(call)]) * later(call),
    },
    ...(call.result?.surfaced ?? []).map(({ server, tool }) => ({
      server,
      tool,
      arguments: 0,
      results: 0,
      loadedIn: later(call),
    })),
  ])
  const tools = flatGroup(
    shares,
    ({ server }) => server,
    ({ tool }) => tool,
  ).map(([server, tool, same]) => ({
    ...{ server, tool, loadedIn: max(same, ({ loadedIn }) => loadedIn) ?? 0 },
    arguments: sum(same, (share) => share.arguments),
    results: sum(same, (share) => share.results),
  }))
  return { requests, tools }
}
