import { SCRIPTED } from '../definition/script.ts'
import { recordSchema, type TrialRecord } from '../store/record.ts'
import type { Store } from '../store/store.ts'
import type { Plan } from './plan.ts'

/** What a live run has spent, over all its jobs and attempts. */
export class Budget {
  readonly #plan: Plan
  #spentUsd = 0

  constructor(plan: Plan, store: Store) {
    this.#plan = plan
    if (plan.settings.model === SCRIPTED) return
    const paths = new Set(store.list(''))
    for (const path of paths) {
      const [, attempt, trial] = /^(attempts\/\d+\/|)transcripts\/([^/]+\/[^/]+\/\d+)\.jsonl$/.exec(path) ?? []
      if (trial === undefined) continue
      const record = store.readJson(`${attempt}results/${trial}.json`, recordSchema)
      if (record) this.add(record)
      else if (store.readText(path)?.includes('"type":"assistant"')) this.#spentUsd += plan.settings.trialBudgetUsd
    }
  }

  get spentUsd(): number {
    return this.#spentUsd
  }

  /** A trial that was cut short never reports its cost, so it counts as its own cap. */
  add({ model, metrics }: TrialRecord): void {
    if (model === SCRIPTED) return
    this.#spentUsd += metrics.totalCostUsd ?? (metrics.turns ? this.#plan.settings.trialBudgetUsd : 0)
  }

  /** Why no further trial may start; null while one may. */
  refusal(): string | null {
    const { budgetUsd } = this.#plan.settings
    if (this.#spentUsd < budgetUsd) return null
    return `The run has spent $${this.#spentUsd.toFixed(2)} of its $${budgetUsd}. Raise TRIALS_BUDGET_USD to go on.`
  }
}
