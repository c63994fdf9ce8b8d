import type { Playing } from '../../agents/scripted/scripted.ts'
import type { Agent } from '../../core/agent.ts'
import { withoutAsking } from '../../core/complete-task.ts'
import type { RecordedTrial } from '../../core/recording.ts'
import { mapMarkers, type Redactor } from '../../system/secrets/redactor.ts'
import { mapStrings } from '../../system/text/json.ts'
import { placeOfResult, plainResult } from './compare.ts'
import { type Surroundings, ValueMap } from './value-map.ts'

const STOPPED = 'The replay stops here, since the recorded calls may no longer mean the same.'

/**
 * Plays a recorded trial reply by reply, with the calls of one reply side by side. It stops at the first result that is
 * not as recorded, since the model would not have gone on as it did.
 */
export function playRecording(
  recorded: RecordedTrial,
  surroundings: Surroundings,
  { agent: host, redactor }: { agent: Agent; redactor: Redactor },
): Pick<Playing, 'play' | 'isParallel'> {
  // A certain secret stays a marker, so that a recorded leak is not made again.
  const restore = (text: string): string =>
    mapMarkers(text, (name, marker) => (redactor.isCertain(name) ? undefined : redactor.original(name)) ?? marker)
  const play: Playing['play'] = async (agent, say) => {
    const values = new ValueMap(recorded, surroundings)
    let [mayGoOn, made] = [values.prompt.mayGoOn, 0]
    for (const { says, calls, followUp } of recorded.replies) {
      const inputs = calls.map((call) => values.input(call))
      if (!mayGoOn || inputs.some(({ unmapped }) => unmapped !== undefined)) return STOPPED
      const texts = says.map((text) => values.text(text))
      const isAnswer = followUp !== undefined || (calls.length === 0 && recorded.replies.at(-1)?.says === says)
      const last = isAnswer ? texts.pop() : undefined
      for (const text of texts) say(text)
      if (followUp !== undefined)
        mayGoOn = redactor.text(await agent.ask(last ?? '')).trim() === withoutAsking(followUp).trim()
      else if (last !== undefined) return last
      const results = await Promise.all(
        calls.map(({ tool, server }, index) =>
          agent.attempt(tool, mapStrings(inputs[index]?.input, restore), { server: server ?? undefined }),
        ),
      )
      for (const [index, call] of calls.entries()) {
        const [old, now] = [plainResult(host, call.result), redactor.text(plainResult(host, results[index]))]
        const compared = values.compare(placeOfResult(++made), call.tool, old, now)
        // An agent's own tools reach no server, and it may report their results in other words than it shows them.
        if (call.server !== null) mayGoOn &&= compared.mayGoOn
      }
    }
    return undefined
  }
  return { play, isParallel: true }
}
