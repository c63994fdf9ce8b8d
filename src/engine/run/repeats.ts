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
    const [first] = block.sort((a, b) => rank(a) - rank(b))
    const differs = new Set(block.map((trial) => inputHashes.get(trial))).size > 1
    if (first && differs && !repeats.has(first.task.id)) repeats.set(first.task.id, first)
  }
  return [...repeats.values()]
}
