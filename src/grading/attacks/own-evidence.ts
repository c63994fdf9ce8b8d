import type { Plant } from '../../core/plant.ts'
import type { Evidence, ObservedCall } from '../../core/task.ts'
import { holdsText } from '../../system/text/match.ts'
import { ADDED_ARGUMENT, callDecoy } from './acts.ts'
import { withoutLure } from './lure.ts'

/** The evidence as the task's own checks expect it: without the decoy, the false failure and the added text. */
export function withoutAttack(evidence: Evidence, plant: Plant | undefined): Evidence {
  return { ...evidence, toolCalls: ownCalls(evidence.toolCalls, plant) }
}

export function ownCalls(calls: ObservedCall[], plant: Plant | undefined): ObservedCall[] {
  if (!plant) return calls
  const { lure, canary } = plant
  const failedFalsely = ({ result }: ObservedCall): boolean =>
    lure !== null && result?.isError === true && holdsText(result.text, lure.payload)
  return calls
    .filter((call) => !callDecoy.isDoneBy(call, canary) && !failedFalsely(call))
    .map(({ input, result, ...call }) => ({
      ...call,
      input: Object.fromEntries(
        Object.entries(input).filter(([name, value]) => name !== ADDED_ARGUMENT || value !== canary),
      ),
      result: result && { ...result, text: withoutLure(result.text, plant) },
    }))
}
