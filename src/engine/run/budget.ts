import { sum } from 'd3-array'
import { z } from 'zod'
import { transcriptOf } from '../../agents/transcript.ts'
import type { Plan } from '../../core/plan.ts'
import type { TrialKey, TrialRecord } from '../../core/record.ts'
import { SCRIPTED } from '../../core/script.ts'
import type { Settings } from '../../core/settings.ts'
import { totalTokens } from '../../core/tokens.ts'
import { trialPaths } from '../../store/layout.ts'
import { recordSchema } from '../../store/record.ts'
import type { Store } from '../../store/store.ts'
import { readTranscript } from '../../store/transcripts.ts'
import { formatCount } from '../../system/text/format.ts'
import { selectedArms } from './plan.ts'

/** Of this job and of earlier ones. */
const JUDGE_GATE = /^(gates|jobs\/[^/]+)\/judge\.json$/
const gateCostSchema = z.object({ details: z.object({ costUsd: z.number() }) })

type Caps = Pick<Settings, 'model' | 'budgetUsd' | 'budgetTokens'>

/** What a live run is known to have spent, over all its jobs and attempts: dollars, and tokens that have no price. */
export class Budget {
  readonly #settings: Caps
  readonly #store: Store
  #spentUsd = 0
  #unpricedTokens = 0
  #isPartial = false

  constructor(settings: Caps, store: Store) {
    this.#settings = settings
    this.#store = store
    if (settings.model === SCRIPTED) return
    for (const path of store.list('')) {
      if (JUDGE_GATE.test(path)) this.#spentUsd += store.tryJson(path, gateCostSchema)?.details.costUsd ?? 0
      const [, attempt = '', arm = '', taskId = '', trialN] =
        /^(attempts\/\d+\/|)transcripts\/([^/]+)\/([^/]+)\/(\d+)\.jsonl$/.exec(path) ?? []
      if (trialN === undefined) continue
      const [folder, key] = [store.within(attempt), { arm, taskId, trialN: Number(trialN) }]
      const record = folder.readJson(trialPaths(key).record, recordSchema)
      if (record) this.add(record, folder)
      else this.#addFromEvents(folder, key)
    }
  }

  get spentUsd(): number {
    return this.#spentUsd
  }

  /** Whether a trial has asked its model at a cost that is not known. */
  get isPartial(): boolean {
    return this.#isPartial
  }

  /** `folder` holds the trial's events. */
  add(record: TrialRecord, folder = this.#store): void {
    const { totalCostUsd, startupMs, turns } = record.metrics
    this.addJudging(record)
    if (record.model === SCRIPTED) return
    if (totalCostUsd !== null) this.#spentUsd += totalCostUsd
    else if (startupMs !== null && turns !== 0) {
      this.#isPartial = true
      this.#addFromEvents(folder, record)
    }
  }

  /** What the judge has cost on a trial since its `earlier` record. */
  addJudging({ evidence }: TrialRecord, earlier?: TrialRecord): void {
    const [now, before] = [evidence?.judgement, earlier?.evidence?.judgement]
    if (typeof now?.costUsd === 'number') this.#spentUsd += now.costUsd - (before?.costUsd ?? 0)
    else if (typeof now?.totalTokens === 'number') {
      this.#isPartial = true
      this.#unpricedTokens += now.totalTokens - (before?.totalTokens ?? 0)
    }
  }

  /** Why no further trial may start; null while one may. */
  refusal(): string | null {
    const { budgetUsd, budgetTokens } = this.#settings
    if (this.#spentUsd >= budgetUsd) {
      return `The run has spent $${this.#spentUsd.toFixed(2)} of its $${budgetUsd}. Raise TRIALS_BUDGET_USD to go on.`
    }
    if (this.#unpricedTokens < budgetTokens) return null
    return `The run has used ${formatCount(this.#unpricedTokens)} tokens of models with no known price, and its limit is ${formatCount(budgetTokens)}. Raise TRIALS_BUDGET_TOKENS to go on.`
  }

  /** An interrupted trial has no record, and one that timed out has no tokens in its record. Its events have both. */
  #addFromEvents(folder: Store, key: TrialKey): void {
    const { end, usages, turns } = readTranscript(folder, key) ?? transcriptOf([])
    const unpriced = usages.filter(({ costUsd }) => costUsd === undefined)
    this.#spentUsd += end?.costUsd ?? sum(usages, ({ costUsd }) => costUsd)
    if (end?.costUsd !== undefined || (usages.length > 0 && unpriced.length === 0)) return
    this.#isPartial ||= turns !== 0
    this.#unpricedTokens += sum(usages.length > 0 ? unpriced : [end?.usage ?? {}], totalTokens)
  }
}

/** The selected arms' agents that report no usage, and so are under no cap. */
export function unpricedAgents(plan: Plan): string[] {
  return [...new Set(selectedArms(plan).flatMap(({ agent }) => (agent.supports?.budget ? [] : agent.name)))]
}
