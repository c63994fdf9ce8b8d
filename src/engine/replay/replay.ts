import { sum } from 'd3-array'
import type { Playing } from '../../agents/scripted/scripted.ts'
import type { Agent } from '../../core/agent.ts'
import type { Replayed, Success } from '../../core/record.ts'
import type { RecordedCall, RecordedTrial } from '../../core/recording.ts'
import type { Witnessed } from '../../grading/witnesses.ts'
import { unshownText } from '../../grading/witnesses.ts'
import type { Redactor } from '../../system/secrets/redactor.ts'
import { aroundDifference } from '../../system/text/first-difference.ts'
import { objectIn } from '../../system/text/json.ts'
import { partsOf } from '../../tools/mcp/results.ts'
import { type Surroundings, ValueMap } from './value-map.ts'

/** Plays a recorded trial reply by reply, with the calls of one reply side by side. It goes on past a difference. */
export function playRecording(
  recorded: RecordedTrial,
  surroundings: Surroundings,
  redactor: Redactor,
): Pick<Playing, 'play' | 'isParallel'> {
  const play: Playing['play'] = async (agent, say) => {
    const values = new ValueMap(recorded, surroundings)
    for (const { says, calls } of recorded.replies) {
      const texts = says.map((text) => values.text(text))
      const last = calls.length === 0 && recorded.replies.at(-1)?.says === says ? texts.pop() : undefined
      for (const text of texts) say(text)
      if (last !== undefined) return last
      const results = await Promise.all(
        calls.map(({ tool, input, server }) =>
          agent.attempt(tool, values.input(input), { server: server ?? undefined }),
        ),
      )
      for (const [index, { text }] of results.entries())
        values.compare(calls[index]?.result?.text ?? '', redactor.text(text))
    }
    return undefined
  }
  return { play, isParallel: true }
}

/** Characters on each side of the first that differs. */
const AROUND = 300
const MOST_GUESSES = 20

/** Sets a replayed trial beside its recording. */
export async function compareReplay(
  recorded: RecordedTrial,
  surroundings: Surroundings,
  { agent, witnessed, success }: { agent: Agent; witnessed: Witnessed; success: Success },
): Promise<Replayed> {
  const { countContent } = await import('../../agents/scripted/tokens.ts')
  const before = recorded.replies.flatMap(({ calls }) => calls)
  const after = witnessed.calls.filter(({ isReported }) => isReported)
  const values = new ValueMap(recorded, surroundings)
  const plain = ({ result }: Pick<RecordedCall, 'result'>): string =>
    result
      ? `${result.isError ? 'An error: ' : ''}${agent.scripted?.unwrap?.(result.text) ?? result.text}`
      : 'No result'
  const differenceIn = (
    call: number | null,
    what: string,
    [old, now]: [string, string],
  ): NonNullable<Replayed['difference']>[] => {
    const [recorded, replayed] = aroundDifference(old, now, AROUND, AROUND)
    return old === now ? [] : [{ call, what, recorded, replayed }]
  }
  // Some agents report the calls of one reply in the order in which they end.
  const unmatched = [...after]
  const replayOf = ({ server, tool, input }: RecordedCall): (typeof after)[number] | undefined => {
    const alike = unmatched.filter((call) => call.server === server && (call.tool === tool || call.name === tool))
    const call =
      alike.find(
        (one) => one.turn === alike[0]?.turn && JSON.stringify(one.input) === JSON.stringify(values.input(input)),
      ) ?? alike[0]
    return call && unmatched.splice(unmatched.indexOf(call), 1)[0]
  }
  const differences = [
    ...differenceIn(null, 'The prompt', values.compare(recorded.prompt, surroundings.prompt)),
    ...before.flatMap((call, index) => {
      const [now, what] = [replayOf(call), `The result of call ${index + 1}, to ${call.tool},`]
      const whole = call.sent === undefined ? undefined : now && unshownText(now)
      return [
        ...(whole === undefined ? [] : differenceIn(index + 1, what, values.compare(call.sent ?? '', whole))),
        ...differenceIn(index + 1, what, values.compare(plain(call), plain(now ?? { result: null }))),
      ]
    }),
    ...success.checks.flatMap(({ name, pass }) => {
      const [old, now] = [recorded.checks[name] ?? pass, pass].map((passed) => (passed ? 'passed' : 'failed'))
      return differenceIn(null, `The check "${name}"`, [String(old), String(now)])
    }),
  ]
  const amountsOf = (calls: Pick<RecordedCall, 'server' | 'result' | 'wireMs'>[]): Replayed['recorded'] => {
    const served = calls.filter(({ server }) => server !== null)
    const isTimed = served.length > 0 && served.every(({ wireMs }) => wireMs !== null)
    return {
      resultTokens: sum(served, (call) => countContent(plain(call))),
      serverMs: isTimed ? sum(served, ({ wireMs }) => wireMs) : null,
    }
  }
  const media = after
    .flatMap(({ sent }) => partsOf(sent))
    .filter(({ data, resource }) => data ?? objectIn(resource).blob)
  return {
    difference: differences[0] ?? null,
    guessed: values.guessed.slice(0, MOST_GUESSES),
    uncompared: media.length,
    recorded: amountsOf(before),
    replayed: amountsOf(after),
  }
}
