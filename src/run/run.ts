import { NO_TOOLS } from '../agents/claude-code/command.ts'
import { describeError, UsageError } from '../errors/errors.ts'
import { Cleanups } from '../process/cleanups.ts'
import { redactOutput } from '../secrets/output.ts'
import { Secrets } from '../secrets/secrets.ts'
import { REPEATS_DIR, trialPaths } from '../store/layout.ts'
import { recordSchema, type TrialRecord } from '../store/record.ts'
import { Store } from '../store/store.ts'
import { type Assignment, keyOf } from '../trial/assignment.ts'
import { type OpenTrial, openTrial, runTrial } from '../trial/trial.ts'
import { Budget } from './budget.ts'
import type { PlannedTrial } from './matrix.ts'
import { type Plan, phaseTimeoutS } from './plan.ts'
import { chooseRepeats } from './repeats.ts'
import { type RunRequest, type Started, startRun } from './start.ts'

/** A trial of the run: one that has a sandbox, or one whose record was already there. */
export interface TrialSlot {
  record(): Promise<TrialRecord>
  /** Returns what went wrong in teardown. */
  close(): Promise<string[]>
}

/** One job's work on a run, from the gates to the last teardown. */
export class Run {
  readonly plan: Plan
  readonly store: Store
  readonly budget: Budget
  readonly #started: Started
  readonly #cleanups: Cleanups
  readonly #inputHashes = new Map<PlannedTrial, string>()
  /** Vitest never tears down a case that it cancels during set-up. */
  readonly #unclosed = new Set<Promise<OpenTrial>>()
  #lastingFailure: string | null = null

  static async start(request: RunRequest): Promise<Run> {
    const { plan } = request
    const secrets = new Secrets(plan)
    const { redactor } = secrets
    const store = new Store(plan.runDir, redactor)
    const cleanups = new Cleanups(phaseTimeoutS(plan))
    cleanups.add(redactOutput(redactor))
    try {
      return new Run(store, await startRun(request, store, secrets, cleanups), cleanups)
    } catch (error) {
      throw new UsageError(redactor.text([describeError(error), ...(await cleanups.run())].join('\n')))
    }
  }

  private constructor(store: Store, started: Started, cleanups: Cleanups) {
    this.plan = started.means.rig.plan
    this.store = store
    this.budget = new Budget(this.plan, store)
    this.#started = started
    this.#cleanups = cleanups
  }

  /** Why no further trial may start; null while one may. */
  refusal(): string | null {
    if (this.#started.means.signal.aborted) return 'The run was cancelled.'
    return this.#lastingFailure ?? this.budget.refusal()
  }

  /** Provisions a trial's sandbox, unless the trial is completed, which is final. Null when it may not start. */
  async open(trial: PlannedTrial): Promise<TrialSlot | null> {
    const stored = this.store.readJson(trialPaths(keyOf(trial)).record, recordSchema)
    if (stored?.status === 'completed') return { record: async () => this.#note(trial, stored), close: async () => [] }
    if (this.refusal() !== null) return null

    const opening = openTrial(this.#assign(trial, this.store))
    this.#unclosed.add(opening)
    const open = await opening
    return {
      record: async () => {
        const { record, lastingFailure } = await open.run()
        this.budget.add(record)
        this.#lastingFailure ??= lastingFailure
        return this.#note(trial, record)
      },
      close: async () => this.store.redactor.json(await open.close().finally(() => this.#unclosed.delete(opening))),
    }
  }

  /** Stops all that the run started, and returns what went wrong in doing so. */
  async close(): Promise<string[]> {
    await Promise.allSettled([...this.#unclosed].map(async (opening) => (await opening).close()))
    const failures = await this.#repeatForParity().then(
      () => [],
      (error) => [describeError(error)],
    )
    return this.store.redactor.json([...failures, ...(await this.#cleanups.run())])
  }

  async #repeatForParity(): Promise<void> {
    const repeats = this.store.within(REPEATS_DIR)
    for (const trial of chooseRepeats(this.plan, this.#inputHashes)) {
      if (this.refusal() === null && !repeats.has(trialPaths(keyOf(trial)).record)) {
        await runTrial(this.#assign(trial, repeats))
      }
    }
  }

  #note(trial: PlannedTrial, record: TrialRecord): TrialRecord {
    if (record.status === 'completed' && record.modelInputHash) this.#inputHashes.set(trial, record.modelInputHash)
    return record
  }

  #assign(trial: PlannedTrial, store: Store): Assignment {
    const { means, surfaces } = this.#started
    return { ...trial, ...means, store, surface: surfaces[trial.arm.name] ?? NO_TOOLS }
  }
}
