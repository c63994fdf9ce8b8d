import { CROWDED_CPU_BUSY } from '../core/record.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { formatCount, plural } from '../system/text/format.ts'
import type { ArmPair } from './matching.ts'
import type { Reading } from './sample.ts'

/** A trial is crowded when others ran beside it, and few cores were free. */
const CROWDED_TRIALS_AT_ONCE = 1.2

/** The share of pairs that may have a crowded trial. */
const MOST_CROWDED = 0.2

export const BUSY_MACHINE = 'Trials shared a busy machine, which stretches their times.'

function isCrowded({ load }: StoredTrial): boolean {
  return load !== null && load.trialsAtOnce > CROWDED_TRIALS_AT_ONCE && load.cpuBusy > CROWDED_CPU_BUSY
}

/** Why the time of a call says more about the machine than about the arms. Waiting for a core slows them unequally. */
export function whyCrowded(armPair: ArmPair, read: Reading): string | null {
  return whyHindered(armPair, read, isCrowded, 'trials shared a busy machine, which slows arms unequally')
}

/** Why the time of a trial is in part that of the trials beside it. */
export function whyQueued(armPair: ArmPair, read: Reading): string | null {
  return whyHindered(armPair, read, ({ load }) => load?.queued === true, 'the model kept a trial waiting for others')
}

function whyHindered(
  { matches }: ArmPair,
  read: Reading,
  isHindered: (trial: StoredTrial) => boolean,
  how: string,
): string | null {
  let [pairs, hindered] = [0, 0]
  for (const { blocks } of matches) {
    for (const { a, b } of blocks) {
      if (!a || !b || read(a) === null || read(b) === null) continue
      pairs++
      if (isHindered(a) || isHindered(b)) hindered++
    }
  }
  if (hindered <= MOST_CROWDED * pairs) return null
  return `In ${formatCount(hindered)} of ${plural(pairs, 'pair')}, ${how}. Run with TRIALS_CONCURRENCY=1 for a verdict.`
}
