import { MOST_UNPRICED_TOKENS } from '../../agents/spending.ts'
import type { Agent } from '../../core/agent.ts'
import type { TrialRecord } from '../../core/record.ts'
import { SCRIPTED } from '../../core/script.ts'
import { formatCount } from '../../system/text/format.ts'
import { spellsOut } from '../gates/blindness.ts'

/** At one failure in two, this many in a row come once in a thousand trials. */
const MOST_SERVER_FAILURES = 10

/** Watches a job's records for what the user must hear before the run is over. */
export class Alarms {
  readonly #log: (line: string) => void
  readonly #said = new Set<string>()
  /** By arm: how many of its latest results were its server's failures. */
  readonly #failures = new Map<string, number>()
  /** Why no further trial may start; null while one may. */
  refusal: string | null = null

  constructor(log: (line: string) => void) {
    this.#log = log
  }

  watch(record: TrialRecord, agent: Agent): void {
    const { arm, taskId, status, cause, evidence, metrics, model } = record
    if (status === 'completed') {
      const failures = cause === 'server' ? (this.#failures.get(arm) ?? 0) + 1 : 0
      this.#failures.set(arm, failures)
      if (failures >= MOST_SERVER_FAILURES) {
        this.refusal ??= `A server of arm "${arm}" failed ${failures} trials in a row. The last: ${evidence?.cutShort?.reason}\nThose trials stay in this run as failures. Fix the server, and start a new run.`
      }
    }
    if (model !== SCRIPTED && agent.supports?.budget && metrics.totalCostUsd === null && metrics.totalTokens) {
      this.#sayOnce(
        `No price is known for ${metrics.modelsUsed.join(' or ') || model}, or the agent's usage events name no provider. So its cost is unknown, and the caps in dollars do not hold it. A trial is stopped at ${formatCount(MOST_UNPRICED_TOKENS)} tokens instead, and the run at TRIALS_BUDGET_TOKENS.`,
      )
    }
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
