import { isDeepStrictEqual } from 'node:util'
import type { Plan, PlannedTrial } from '../../core/plan.ts'

/**
 * For each task whose arms sent the model different input, the trial to run again: the first server arm's, in the
 * first block that differs. If the repeat differs from its original too, the difference is noise.
 */
export function chooseRepeats({ trials, arms }: Plan, inputHashes: Map<PlannedTrial, string>): PlannedTrial[] {
  const blocks = new Map<string, PlannedTrial[]>()
  for (const trial of trials) {
    if (trial.arm.underTest && inputHashes.has(trial))
      blocks.set(trial.seed, [...(blocks.get(trial.seed) ?? []), trial])
  }
  const rank = ({ arm }: PlannedTrial): number => arms.findIndex(({ name }) => name === arm.name)
  const repeats = new Map<string, PlannedTrial>()
  for (const block of blocks.values()) {
    // Arms with different variants, shells or skills are meant to differ.
    const differ = (a: PlannedTrial, b: PlannedTrial): boolean =>
      inputHashes.get(a) !== inputHashes.get(b) &&
      isDeepStrictEqual(...([a, b].map(({ arm }) => [arm.variant ?? {}, arm.shell, arm.skills]) as [unknown, unknown]))
    const first = block.sort((a, b) => rank(a) - rank(b)).find((a) => block.some((b) => differ(a, b)))
    if (first && !repeats.has(first.task.id)) repeats.set(first.task.id, first)
  }
  return [...repeats.values()]
}
