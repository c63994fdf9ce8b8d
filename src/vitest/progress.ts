import { formatCount, formatDuration, plural } from '../system/text/format.ts'
import type { TrialMeta } from './context.ts'

const INTERVAL_MS = 5000

/** Counts finished cases, and words the progress line. */
export class Progress {
  readonly #total: number
  #done = 0
  #ran = 0
  #spentUsd: number | null = null
  #isPartial = false
  #startedAt: number | undefined
  #printedAt = Number.NEGATIVE_INFINITY

  constructor(total: number) {
    this.#total = total
  }

  /** The clock starts with the first case, so that the gates do not count towards the pace. */
  start(now: number): void {
    this.#startedAt ??= now
  }

  /** The line to print now, if one is due. */
  finish({ ran, spentUsd, isUnpriced }: TrialMeta, now: number): string | null {
    this.#isPartial ||= isUnpriced
    this.#done++
    if (ran) this.#ran++
    if (spentUsd !== null) this.#spentUsd = Math.max(this.#spentUsd ?? 0, spentUsd)
    const left = this.#total - this.#done
    if (left > 0 && (!ran || now - this.#printedAt < INTERVAL_MS)) return null
    this.#printedAt = now
    const msLeft = ((now - (this.#startedAt ?? now)) / this.#ran) * left
    return [
      `${this.#done} of ${this.#total} trials done`,
      // The first trials run side by side, so their pace misleads.
      ...(left > 0 && this.#ran >= 3 ? [`about ${formatDuration(msLeft)} left`] : []),
      this.#spentUsd === null
        ? '$0 spent (scripted)'
        : this.#isPartial
          ? 'cost unknown'
          : `$${this.#spentUsd.toFixed(2)} spent`,
    ].join(', ')
  }

  /** A stored trial shows as a case that passed, though today's server never met it. Null when none was stored. */
  describeStored(runName: string): string | null {
    const stored = this.#done - this.#ran
    if (stored === 0) return null
    const source = `of run "${runName}". To run ${stored === 1 ? 'it' : 'them'} again, choose another TRIALS_RUN.`
    if (this.#ran === 0) return `nothing ran. These are stored results: ${plural(stored, 'trial')} ${source}`
    return `${formatCount(this.#ran)} of ${this.#done} trials ran. The rest are stored results: ${plural(stored, 'trial')} ${source}`
  }
}
