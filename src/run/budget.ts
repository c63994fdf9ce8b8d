import { z } from 'zod'
import { transcriptOf } from '../agents/transcript.ts'
import type { Settings } from '../config/settings.ts'
import { SCRIPTED } from '../definition/script.ts'
import { measureAmounts } from '../grading/amounts.ts'
import { joinWitnesses } from '../grading/witnesses.ts'
import { trialPaths } from '../store/layout.ts'
import type { TrialKey, TrialRecord } from '../store/record.ts'
import { FORMAT_VERSION, recordSchema } from '../store/record.ts'
import type { Store } from '../store/store.ts'
import { readEvents } from '../store/transcripts.ts'
import type { Plan } from './plan.ts'
import { selectedArms } from './plan.ts'

/** Of this job and of earlier ones. */
const JUDGE_GATE = /^(gates|jobs\/[^/]+)\/judge\.json$/
const gateCostSchema = z.object({ details: z.object({ costUsd: z.number() }) })

/** What a live run is known to have spent, over all its jobs and attempts. */
export class Budget {
  readonly #settings: Pick<Settings, 'model' | 'budgetUsd'>
  #spentUsd = 0
  #isPartial = false

  constructor(settings: Pick<Settings, 'model' | 'budgetUsd'>, store: Store) {
    this.#settings = settings
    if (settings.model === SCRIPTED) return
    for (const path of store.list('')) {
      if (JUDGE_GATE.test(path)) this.#add(store.tryJson(path, gateCostSchema)?.details.costUsd ?? 0, true)
      const [, attempt = '', arm = '', taskId = '', trialN] =
        /^(attempts\/\d+\/|)transcripts\/([^/]+)\/([^/]+)\/(\d+)\.jsonl$/.exec(path) ?? []
      if (trialN === undefined) continue
      const [folder, key] = [store.within(attempt), { arm, taskId, trialN: Number(trialN) }]
      const record = folder.readJson(trialPaths(key).record, recordSchema)
      if (record) this.add(record)
      else this.#addInterrupted(folder, key)
    }
  }

  get spentUsd(): number {
    return this.#spentUsd
  }

  /** Whether a trial has asked its model at a cost that is not known. */
  get isPartial(): boolean {
    return this.#isPartial
  }

  add(record: TrialRecord): void {
    const { model, metrics } = record
    this.addJudging(record)
    if (model !== SCRIPTED) this.#add(metrics.totalCostUsd, metrics.startupMs !== null && metrics.turns !== 0)
  }

  /** What the judge has cost on a trial since its `earlier` record. */
  addJudging({ evidence }: TrialRecord, earlier?: TrialRecord): void {
    const { costUsd, totalTokens } = evidence?.judgement ?? {}
    if (costUsd !== undefined)
      this.#add(costUsd && costUsd - (earlier?.evidence?.judgement?.costUsd ?? 0), totalTokens !== null)
  }

  /** Why no further trial may start; null while one may. */
  refusal(): string | null {
    const { budgetUsd } = this.#settings
    if (this.#spentUsd < budgetUsd) return null
    return `The run has spent $${this.#spentUsd.toFixed(2)} of its $${budgetUsd}. Raise TRIALS_BUDGET_USD to go on.`
  }

  /** It has no record, and its events hold what its replies cost. */
  #addInterrupted(folder: Store, key: TrialKey): void {
    const formatVersion = folder.has(trialPaths(key).events) ? FORMAT_VERSION : 1
    const witnessed = joinWitnesses(transcriptOf(readEvents(folder, { ...key, formatVersion }) ?? []), null)
    this.#add(measureAmounts(witnessed, { scripted: false, timedOut: false }).totalCostUsd, witnessed.turns !== 0)
  }

  #add(usd: number | null, hasAsked: boolean): void {
    this.#spentUsd += usd ?? 0
    this.#isPartial ||= usd === null && hasAsked
  }
}

/** The selected arms' agents that report no usage, and so are under no cap. */
export function unpricedAgents(plan: Plan): string[] {
  return [...new Set(selectedArms(plan).flatMap(({ agent }) => (agent.supports?.budget ? [] : agent.name)))]
}
