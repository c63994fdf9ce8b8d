import { MOST_UNPRICED_TOKENS } from '../../agents/spending.ts'
import type { Transcript } from '../../agents/transcript.ts'
import type { Agent } from '../../core/agent.ts'
import { otherModels } from '../../core/model-names.ts'
import type { TrialRecord } from '../../core/record.ts'
import { SCRIPTED } from '../../core/script.ts'
import { formatCount } from '../../system/text/format.ts'
import { spellsOut } from '../gates/blindness.ts'

/** At one failure in two, this many in a row come once in a thousand trials. */
const MOST_SERVER_FAILURES = 10
/** Attempts, each with its own retries of a request. */
const MOST_PROVIDER_FAILURES = 8

/** Watches a job's records for what the user must hear before the run is over. */
export class Alarms {
  readonly #log: (line: string) => void
  readonly #said = new Set<string>()
  /** By arm: how many of its latest results were its server's failures. */
  readonly #failures = new Map<string, number>()
  /** By agent and model, so that another arm's provider does not hide one that is down. */
  readonly #outages = new Map<string, number>()
  /** Why no further trial may start; null while one may. */
  refusal: string | null = null

  constructor(log: (line: string) => void) {
    this.#log = log
  }

  /** Takes each attempt, also one that gets no record. */
  hear({ usages, refusedSchemas }: Transcript): void {
    for (const { server, tool } of refusedSchemas) {
      this.#sayOnce(
        `The model's API refused the schema of ${tool} on "${server}". The agent went on, and the model saw the tool without its parameters.`,
      )
    }
    for (const { model, endpoint, assumedUsd } of usages.filter(({ costUsd }) => costUsd === undefined)) {
      const caps =
        assumedUsd === undefined
          ? `the caps in dollars do not hold it. A trial is stopped at ${formatCount(MOST_UNPRICED_TOKENS)} tokens instead, and the run at TRIALS_BUDGET_TOKENS`
          : "the caps in dollars go by the vendor's nearest list price"
      const orList = endpoint ? ` Give 0 for a free model, or "list" for a gateway that bills the vendor's price.` : ''
      this.#sayOnce(
        `No price is known for ${model}${endpoint ? ` at ${endpoint}` : ''}. So its cost is unknown, and ${caps}.\nTo give one, in dollars for a million tokens, add to the experiment: prices: { '${model}': { input: 3, output: 15 } }.${orList}`,
      )
    }
  }

  /** An attempt in a crowd may have failed for the crowd's sake, and says nothing of an outage. */
  watch(record: TrialRecord, agent: Agent, wasInCrowd = false): void {
    const { arm, taskId, status, cause, evidence, metrics, model } = record
    if (status === 'completed') {
      const failures = cause === 'server' ? (this.#failures.get(arm) ?? 0) + 1 : 0
      this.#failures.set(arm, failures)
      if (failures >= MOST_SERVER_FAILURES) {
        this.refusal ??= `A server of arm "${arm}" failed ${failures} trials in a row. The last: ${evidence?.cutShort?.reason}\nThose trials stay in this run as failures. Fix the server, and start a new run.`
      }
    }
    const served = `${agent.name} ${model}`
    const outages = cause === 'provider' ? (this.#outages.get(served) ?? 0) + Number(!wasInCrowd) : 0
    this.#outages.set(served, outages)
    if (outages >= MOST_PROVIDER_FAILURES)
      this.refusal ??= `The API of ${model} failed ${outages} attempts in a row. The last: ${record.error}\nResume the run when it works again.`
    for (const other of model === SCRIPTED ? [] : otherModels(model, metrics.modelsUsed))
      this.#sayOnce(`Arm "${arm}" asked for ${model}, and ${other} answered.`)
    const isUncounted = status === 'completed' && cause === null && metrics.totalTokens === null
    if (model !== SCRIPTED && agent.supports?.budget && isUncounted && metrics.totalCostUsd === null) {
      this.#sayOnce(
        `The endpoint of ${model} does not report its token usage. So tokens and cost are unknown, and the caps on them cannot be relied on. Limit the run with TRIALS_N.`,
      )
    }
    const named = evidence && [taskId, arm].find((name) => spellsOut(evidence.prompt, name))
    if (named)
      this.#sayOnce(
        `The prompt of task "${taskId}" holds the name "${named}", which may tell the model what is being tested.`,
      )
  }

  #sayOnce(line: string): void {
    if (!this.#said.has(line)) this.#log(`Warning: ${line}`)
    this.#said.add(line)
  }
}
