import { sum } from 'd3-array'
import { followUpsOf } from '../../agents/transcript.ts'
import type { Agent } from '../../core/agent.ts'
import { withoutAsking } from '../../core/complete-task.ts'
import type { Replayed, Success } from '../../core/record.ts'
import type { RecordedCall, RecordedTrial } from '../../core/recording.ts'
import type { Witnessed, WitnessedCall } from '../../grading/witnesses.ts'
import { unshownText } from '../../grading/witnesses.ts'
import { aroundDifference } from '../../system/text/first-difference.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { hashMedia } from './media.ts'
import { type Compared, type Surroundings, ValueMap } from './value-map.ts'

/** Characters on each side of the first that differs. */
const AROUND = 300
const MOST_VOLATILE = 20

export const placeOfResult = (call: number): string => `result ${call}`

export const isPlayed = ({ scripted }: Agent, { server, tool }: Pick<RecordedCall, 'server' | 'tool'>): boolean =>
  server !== null || !scripted?.toolboxTools?.includes(tool)

export function plainResult(agent: Agent, result: RecordedCall['result'] | undefined): string {
  if (!result) return 'No result'
  return `${result.isError ? 'An error: ' : ''}${agent.scripted?.unwrap?.(result.text) ?? result.text}`.trim()
}

type Comparison = Pick<NonNullable<Replayed['difference']>, 'call' | 'what'> & Omit<Compared, 'mayGoOn'>

/** Sets a play beside its recording, and adds it to the trial's plays. */
export async function compareReplay(
  recorded: RecordedTrial,
  surroundings: Surroundings,
  { agent, witnessed, success }: { agent: Agent; witnessed: Witnessed; success: Success },
): Promise<Replayed> {
  const values = new ValueMap(recorded, surroundings)
  const after = witnessed.calls.filter((call) => call.isReported && isPlayed(agent, call))
  const unmatched = [...after]
  const texts = new Map([['prompt', surroundings.prompt]])
  const comparisons: Comparison[] = [{ call: null, what: 'The prompt', ...values.prompt }]
  let [number, uncompared] = [0, 0]
  const sent = followUpsOf(witnessed)
  const compareFollowUp = (old: string | undefined): void => {
    const [was = '', now = ''] = [old, sent.shift()].map((text) => withoutAsking(text ?? 'Nothing'))
    comparisons.push({ call: null, what: 'What the user said next', recorded: was, replayed: now, isOpen: false })
  }
  for (const { calls, followUp } of recorded.replies) {
    if (followUp !== undefined) compareFollowUp(followUp)
    const mapped = calls.map((call) => ({ ...values.input(call), call, number: ++number }))
    for (const { call, number, unmapped } of mapped.filter(({ unmapped }) => unmapped !== undefined)) {
      const replayed = `Not sent: ${unmapped} may be an id that has changed, and it is not clear to which.`
      const what = `The input of call ${number}, to ${call.tool},`
      comparisons.push({ call: number, what, recorded: JSON.stringify(call.input), replayed, isOpen: false })
    }
    for (const { call, number, input } of mapped) {
      const now = takeReplayOf(call, input, unmatched)
      const compare = (place: string, old: string | undefined, fresh: string | undefined): void => {
        if (old === undefined || fresh === undefined) return
        if (now) texts.set(place, fresh)
        const what = `The result of call ${number}, to ${call.tool},`
        const compared = values.compare(place, call.tool, old, fresh)
        comparisons.push({ call: number, what, ...compared, isOpen: compared.isOpen && now !== undefined })
      }
      compare(`whole ${number}`, call.sent, now && unshownText(now))
      compare(placeOfResult(number), plainResult(agent, call.result), plainResult(agent, now?.result))
      // A recording of an earlier release has no hashes, and a full wire log no content.
      const media = now?.sent && hashMedia(now)
      compare(`media ${number}`, call.media?.join(' '), media?.join(' '))
      if (!call.media || !media) uncompared += (call.media ?? media)?.length ?? 0
    }
  }
  compareFollowUp(undefined)
  for (const { name, pass } of success.checks) {
    const [old = '', replayed = ''] = [recorded.checks[name] ?? pass, pass].map((passed) =>
      passed ? 'passed' : 'failed',
    )
    comparisons.push({ call: null, what: `The check "${name}"`, recorded: old, replayed, isOpen: false })
  }

  const first = comparisons.find((one) => one.recorded !== one.replayed)
  surroundings.plays.add(texts, first?.isOpen ?? false)
  const [old, replayed] = aroundDifference(first?.recorded ?? '', first?.replayed ?? '', AROUND, AROUND)
  const before = recorded.replies.flatMap(({ calls }) => calls).slice(0, after.length)
  return {
    difference: first ? { call: first.call, what: first.what, recorded: old, replayed } : null,
    guessed: [...values.volatile].slice(0, MOST_VOLATILE),
    plays: surroundings.plays.count,
    uncompared,
    recorded: await amountsOf(agent, before),
    replayed: await amountsOf(agent, after),
  }
}

/** Some agents report the calls of one reply in the order in which they end. */
function takeReplayOf(
  { server, tool }: RecordedCall,
  input: JsonObject,
  calls: WitnessedCall[],
): WitnessedCall | undefined {
  const alike = calls.filter((call) => call.server === server && (call.tool === tool || call.name === tool))
  const isSame = (one: WitnessedCall): boolean =>
    one.turn === alike[0]?.turn && JSON.stringify(one.input) === JSON.stringify(input)
  const call = alike.find(isSame) ?? alike[0]
  return call && calls.splice(calls.indexOf(call), 1)[0]
}

async function amountsOf(
  agent: Agent,
  calls: Pick<RecordedCall, 'server' | 'result' | 'wireMs'>[],
): Promise<Replayed['recorded']> {
  const { countContent } = await import('../../agents/scripted/tokens.ts')
  const served = calls.filter(({ server }) => server !== null)
  const isTimed = served.length > 0 && served.every(({ wireMs }) => wireMs !== null)
  return {
    resultTokens: sum(served, ({ result }) => countContent(plainResult(agent, result))),
    serverMs: isTimed ? sum(served, ({ wireMs }) => wireMs) : null,
  }
}
