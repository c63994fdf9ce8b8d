import { sum } from 'd3-array'
import { z } from 'zod'
import type { SharedBudget } from '../../agents/spending.ts'
import { MOST_UNPRICED_TOKENS } from '../../agents/spending.ts'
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

type Caps = Pick<Settings, 'model' | 'budgetUsd' | 'trialBudgetUsd' | 'budgetTokens'>

/** What a live run is known to have spent, over all its jobs and attempts: dollars, and tokens that have no price. */
export class Budget implements SharedBudget {
  readonly #settings: Caps
  readonly #store: Store
  #spentUsd = 0
  #unpricedTokens = 0
  /** For replies whose cost is unknown, at the nearest list price. */
  #assumedUsd = 0
  #isPartial = false
  /** The same by the reply and not by the record, so with the trials under way. */
  #charged = { usd: 0, tokens: 0 }
  /** The trials that have used the model to their end. */
  #completed = 0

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
      else this.addUnfinished(key, folder)
    }
    this.#charged = { usd: this.#spentUsd + this.#assumedUsd, tokens: this.#unpricedTokens }
  }

  charge(usd: number, unpricedTokens: number): void {
    this.#charged.usd += usd
    this.#charged.tokens += unpricedTokens
  }

  /** All that counts against its limits: dollars, known or assumed, and tokens that have no price. */
  get charged(): { usd: number; tokens: number } {
    return { ...this.#charged }
  }

  get isSpent(): boolean {
    return this.refusal() !== null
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
    if (record.status === 'completed') this.#completed++
    if (totalCostUsd !== null) this.#spentUsd += totalCostUsd
    else if (startupMs !== null && turns !== 0) {
      this.#isPartial = true
      this.addUnfinished(record, folder)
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

  /**
   * Whether what is left would pay for this many whole trials. One that the budget stops is paid for and lost, and
   * each one under way may overshoot by a reply. Until one has ended, a trial is taken to cost its cap.
   */
  covers(trials: number): boolean {
    const { budgetUsd, trialBudgetUsd, budgetTokens } = this.#settings
    const fits = (used: number, cap: number, limit: number): boolean =>
      used + trials * (this.#completed > 0 ? used / this.#completed : cap) <= limit
    const { usd, tokens } = this.#charged
    return fits(usd, trialBudgetUsd, budgetUsd) && (tokens === 0 || fits(tokens, MOST_UNPRICED_TOKENS, budgetTokens))
  }

  /** Why no further trial may start; null while one may. */
  refusal(): string | null {
    const { budgetUsd, budgetTokens } = this.#settings
    const usd = Math.max(this.#spentUsd + this.#assumedUsd, this.#charged.usd)
    const tokens = Math.max(this.#unpricedTokens, this.#charged.tokens)
    if (usd >= budgetUsd) {
      const basis = this.#assumedUsd > 0 ? ', at the prices that it assumed' : ''
      return `The run has spent $${usd.toFixed(2)} of its $${budgetUsd}${basis}. Raise TRIALS_BUDGET_USD to go on.`
    }
    if (tokens < budgetTokens) return null
    return `The run has used ${formatCount(tokens)} tokens of models with no known price, and its limit is ${formatCount(budgetTokens)}. Raise TRIALS_BUDGET_TOKENS to go on.`
  }

  /** An interrupted trial has no record, and one that timed out has no tokens in its record. Its events have both. */
  addUnfinished(key: TrialKey, folder = this.#store): void {
    const { end, usages, turns } = readTranscript(folder, key) ?? transcriptOf([])
    const unpriced = usages.filter(({ costUsd }) => costUsd === undefined)
    this.#spentUsd += end?.costUsd ?? sum(usages, ({ costUsd }) => costUsd)
    if (end?.costUsd !== undefined || (usages.length > 0 && unpriced.length === 0)) return
    this.#isPartial ||= turns !== 0
    this.#assumedUsd += sum(unpriced, ({ assumedUsd }) => assumedUsd)
    const uncapped = unpriced.filter(({ assumedUsd }) => assumedUsd === undefined)
    this.#unpricedTokens += sum(usages.length > 0 ? uncapped : [end?.usage ?? {}], totalTokens)
  }
}

/** The selected arms' agents that report no usage, and so are under no cap. */
export function unpricedAgents(plan: Plan): string[] {
  return [...new Set(selectedArms(plan).flatMap(({ agent }) => (agent.supports?.budget ? [] : agent.name)))]
}
