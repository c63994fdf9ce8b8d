import { transcriptOf } from '../agents/transcript.ts'
import { SCRIPTED } from '../definition/script.ts'
import { trialPaths } from '../store/layout.ts'
import { FORMAT_VERSION, recordSchema, type TrialRecord } from '../store/record.ts'
import type { Store } from '../store/store.ts'
import { readEvents } from '../store/transcripts.ts'
import type { Plan } from './plan.ts'
import { selectedArms } from './plan.ts'

/** What a live run has spent, over all its jobs and attempts. */
export class Budget {
  readonly #plan: Plan
  #spentUsd = 0

  constructor(plan: Plan, store: Store) {
    this.#plan = plan
    if (plan.settings.model === SCRIPTED) return
    const paths = new Set(store.list(''))
    for (const path of paths) {
      const [, attempt = '', arm = '', taskId = '', trialN] =
        /^(attempts\/\d+\/|)transcripts\/([^/]+)\/([^/]+)\/(\d+)\.jsonl$/.exec(path) ?? []
      if (trialN === undefined) continue
      const [folder, key] = [store.within(attempt), { arm, taskId, trialN: Number(trialN) }]
      const record = folder.readJson(trialPaths(key).record, recordSchema)
      if (record) this.add(record)
      else if (this.#isPriced(arm)) {
        const formatVersion = folder.has(trialPaths(key).events) ? FORMAT_VERSION : 1
        const { turns } = transcriptOf(readEvents(folder, { ...key, formatVersion }) ?? [])
        if (turns !== 0) this.#spentUsd += plan.settings.trialBudgetUsd
      }
    }
  }

  get spentUsd(): number {
    return this.#spentUsd
  }

  /** A trial that was cut short never reports its cost, so it counts as its own cap. */
  add({ arm, model, metrics }: TrialRecord): void {
    if (model === SCRIPTED) return
    const mayHavePaid = this.#isPriced(arm) && metrics.startupMs !== null && metrics.turns !== 0
    this.#spentUsd += metrics.totalCostUsd ?? (mayHavePaid ? this.#plan.settings.trialBudgetUsd : 0)
  }

  #isPriced(armName: string): boolean {
    return this.#plan.arms.every(({ name, agent }) => name !== armName || agent.supports?.budget)
  }

  /** Why no further trial may start; null while one may. */
  refusal(): string | null {
    const { budgetUsd } = this.#plan.settings
    if (this.#spentUsd < budgetUsd) return null
    return `The run has spent $${this.#spentUsd.toFixed(2)} of its $${budgetUsd}. Raise TRIALS_BUDGET_USD to go on.`
  }
}

/** The selected arms' agents that report no cost, and so are under no cap. */
export function unpricedAgents(plan: Plan): string[] {
  return [...new Set(selectedArms(plan).flatMap(({ agent }) => (agent.supports?.budget ? [] : agent.name)))]
}
