import { setTimeout as sleep } from 'node:timers/promises'
import type { PlannedTrial } from '../../core/plan.ts'
import type { TrialRecord } from '../../core/record.ts'
import { CROWDED_CPU_BUSY } from '../../core/record.ts'
import { gradeStored } from '../../grading/grade-stored.ts'
import { MANIFEST_FILE, REPEATS_DIR, trialPaths } from '../../store/layout.ts'
import { manifestSchema } from '../../store/manifest.ts'
import { recordSchema } from '../../store/record.ts'
import { Store } from '../../store/store.ts'
import { describeError, UsageError } from '../../system/errors.ts'
import { Cleanups } from '../../system/process/cleanups.ts'
import { hasMemoryBeside, watchCores } from '../../system/process/load.ts'
import { redactOutput } from '../../system/secrets/output.ts'
import { printable } from '../../system/text/format.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import type { Idle } from '../gates/idle-attacks.ts'
import { GateError } from '../gates/run-gates.ts'
import { judgeStored } from '../judge/judge.ts'
import { Plays } from '../replay/plays.ts'
import type { Footprint } from '../sharing/footprint.ts'
import { SharedStateWatch } from '../sharing/watches.ts'
import type { Trial } from '../trial/equipped.ts'
import { type OpenTrial, openTrial, runTrial } from '../trial/trial.ts'
import { Alarms } from './alarms.ts'
import { Budget } from './budget.ts'
import { whyLost } from './lost.ts'
import { joinManifests } from './manifest.ts'
import { keyOf } from './matrix.ts'
import type { Admission } from './pacer.ts'
import { Pacer } from './pacer.ts'
import { phaseTimeoutS, selectedArms } from './plan.ts'
import { chooseRepeats } from './repeats.ts'
import type { Run } from './run.ts'
import { Secrets } from './secrets.ts'
import type { JobRequest } from './start.ts'
import { startJob } from './start.ts'

interface Performed {
  record: TrialRecord
  /** What went wrong in cleaning up after it. */
  teardownFailures: string[]
}

/** With one arm no times are compared, so its trials may crowd the machine up to this. */
const FULL_CPU_BUSY = 0.9

const isRetried = (record: TrialRecord | null): boolean => record?.status === 'error' && record.evidence === null

/** One job's work on a run, from the gates to the last teardown. */
export class Job {
  readonly run: Run
  readonly store: Store
  readonly budget: Budget
  readonly idle: Idle
  readonly #surfaces: Record<string, Surface>
  readonly #cleanups: Cleanups
  readonly #inputHashes = new Map<PlannedTrial, string>()
  /** Vitest does not wait for a case that it has cancelled. */
  readonly #unclosed = new Set<Promise<OpenTrial>>()
  readonly #alarms: Alarms
  readonly #shared: SharedStateWatch
  readonly #noteOutputs: () => void
  readonly #pacer: Pacer | undefined
  #fatal: string | null = null
  #diskFull: string | null = null
  /** How many trials the budget stopped while they ran. */
  stopped = 0

  static async start(request: JobRequest): Promise<Job> {
    const { plan } = request
    const secrets = new Secrets(plan)
    const { redactor } = secrets
    const store = new Store(plan.runDir, redactor)
    const cleanups = new Cleanups(phaseTimeoutS(plan))
    cleanups.add(redactOutput(redactor))
    // Node ignores this signal, so a write over the limit on size just fails. execa's exit hook would end the process.
    const ignore = (): void => {}
    process.on('SIGXFSZ', ignore)
    cleanups.add(() => void process.off('SIGXFSZ', ignore))
    try {
      const started = await startJob(request, store, secrets, cleanups)
      const shared = await SharedStateWatch.begin(started.run, started.surfaces)
      return new Job(started, store, cleanups, new Alarms(request.log), shared)
    } catch (error) {
      const message = printable(redactor.text([describeError(error), ...(await cleanups.run())].join('\n')))
      throw error instanceof GateError ? new GateError(message, []) : new UsageError(message)
    }
  }

  private constructor(
    { run, surfaces, idle, noteOutputs }: Awaited<ReturnType<typeof startJob>>,
    store: Store,
    cleanups: Cleanups,
    alarms: Alarms,
    shared: SharedStateWatch,
  ) {
    this.#shared = shared
    this.#noteOutputs = noteOutputs
    this.#alarms = alarms
    this.run = run
    this.idle = idle
    this.store = store
    this.budget = new Budget(run.settings, store)
    run.budget = this.budget
    this.#surfaces = surfaces
    this.#cleanups = cleanups
    if (!run.settings.isPaced) return
    this.#pacer = new Pacer({
      hasCores: watchCores(selectedArms(run).length > 1 ? CROWDED_CPU_BUSY : FULL_CPU_BUSY),
      hasMemory: hasMemoryBeside,
      canPay: (trials) => this.budget.covers(trials),
      isWary: () => shared.isUnproven,
      isOver: () => this.refusal() !== null,
    })
  }

  /** What to say once a write has found no room; null until then. */
  get diskFull(): string | null {
    return this.store.diskFull ?? this.#diskFull
  }

  /** Why no further trial may start; null while one may. */
  refusal(): string | null {
    if (this.run.signal.aborted) return 'The run was cancelled.'
    return (
      this.diskFull ??
      this.#fatal ??
      whyLost(this.run) ??
      this.#alarms.refusal ??
      this.#shared.refusal ??
      this.budget.refusal()
    )
  }

  /** Runs a trial, unless it is completed, which is final. Null when it may not start or go on. */
  async perform(trial: PlannedTrial): Promise<Performed | null> {
    const performed = await this.#performWithRetries(trial).catch((error) => {
      if (this.diskFull === null) throw error
      return null
    })
    // The job says once that the disk is full, for all the trials that it ended.
    const isLost = this.diskFull !== null && performed?.record.status === 'error'
    return isLost && performed.teardownFailures.length === 0 ? null : performed
  }

  /**
   * Only a failure of the machinery is tried again: an agent's or a server's is a result, and a grader that threw would
   * throw again.
   */
  async #performWithRetries(trial: PlannedTrial): Promise<Performed | null> {
    const path = trialPaths(keyOf(trial)).record
    // Asking costs less than an exception.
    const stored = this.store.has(path) ? this.store.readJson(path, recordSchema) : undefined
    if (stored?.status === 'completed') return { record: this.#note(trial, stored), teardownFailures: [] }
    const teardownFailures: string[] = []
    let record: TrialRecord | null = null
    let [retries, isAlone] = [0, false]
    for (;;) {
      const admission = await this.#pacer?.admit(isAlone)
      try {
        await this.#shared.settled()
        if (this.refusal() !== null) break
        if (stored?.evidence?.judgement?.verdict === null) record = await this.#judgeAgain(trial, stored)
        else record = await this.#play(trial, teardownFailures, admission)
      } finally {
        admission?.leave(isRetried(record))
      }
      if (isRetried(record) && admission?.isInDoubt()) {
        isAlone = true
        continue
      }
      if (!isRetried(record) || retries >= this.run.settings.retries || this.refusal() !== null) break
      await sleep(1000 * 4 ** Math.min(retries++, 3), undefined, { signal: this.run.signal }).catch(() => {})
    }
    return record && { record, teardownFailures }
  }

  /** A replay is played, each time as a whole trial, until what is volatile is told from what has changed. Null when it may not go on. */
  async #play(trial: PlannedTrial, teardownFailures: string[], admission?: Admission): Promise<TrialRecord | null> {
    const plays = trial.recorded && new Plays()
    for (;;) {
      const record = await this.#attempt(trial, teardownFailures, plays, admission)
      if (!plays?.needsAnother || !record?.replay) return record
      for (const path of Object.values(trialPaths(record))) this.store.remove(path)
      // A server's clock may count in seconds.
      if (plays.count > 1) await sleep(1000, undefined, { signal: this.run.signal }).catch(() => {})
      if (this.refusal() !== null) return null
    }
  }

  async #attempt(
    trial: PlannedTrial,
    teardownFailures: string[],
    plays?: Plays,
    seat?: Admission,
  ): Promise<TrialRecord | null> {
    const opening = openTrial(this.run, { ...this.#equip(trial, this.store), plays, seat })
    this.#unclosed.add(opening)
    const open = await opening
    let made: Footprint | undefined
    try {
      const { record, transcript, fatal, diskFull, footprint } = await open.run()
      made = footprint
      this.#fatal ??= fatal
      this.#diskFull ??= diskFull
      if (transcript && !trial.script) this.#alarms.hear(transcript)
      if (!record) {
        this.budget.addUnfinished(keyOf(trial))
        this.stopped++
        return null
      }
      this.budget.add(record)
      this.#alarms.watch(record, trial.arm.agent, seat?.wasInCrowd)
      return this.#note(trial, record)
    } finally {
      teardownFailures.push(...this.store.redactor.json(await open.close()))
      this.#unclosed.delete(opening)
      if (made) await this.#shared.notice(trial.arm.name, made)
      this.#storeTraces()
    }
  }

  /** Stops all that the run started, and returns what went wrong in doing so. */
  async close(): Promise<string[]> {
    await Promise.allSettled([...this.#unclosed].map(async (opening) => (await opening).close()))
    const failures = await this.#conclude().then(
      () => [],
      (error) => [describeError(error)],
    )
    return this.store.redactor.json([...failures, ...(await this.#cleanups.run())])
  }

  /** Its agent's work is stored and paid for. Only the verdict is missing. */
  async #judgeAgain({ task }: PlannedTrial, stored: TrialRecord): Promise<TrialRecord> {
    const judged = await judgeStored(this.run, this.store, task, stored)
    this.budget.addJudging(judged, stored)
    const { evidence } = judged
    const record: TrialRecord =
      !evidence || evidence.judgement?.verdict === null
        ? { ...judged, error: evidence?.judgement?.reason }
        : { ...gradeStored(this.store, task, judged, evidence), status: 'completed', error: undefined }
    this.store.writeJson(trialPaths(record).record, record)
    return record
  }

  async #conclude(): Promise<void> {
    await this.#shared.end()
    this.#storeTraces()
    if (!this.run.recording && this.#shared.found.length === 0) await this.#repeatForParity()
  }

  #storeTraces(): void {
    this.#noteOutputs()
    const { found } = this.#shared
    const manifest = found.length > 0 && this.store.readJson(MANIFEST_FILE, manifestSchema)
    if (manifest) this.store.writeJson(MANIFEST_FILE, joinManifests(manifest, { ...manifest, sharedState: found }))
  }

  async #repeatForParity(): Promise<void> {
    const repeats = this.store.within(REPEATS_DIR)
    for (const trial of chooseRepeats(this.run, this.#inputHashes)) {
      if (this.refusal() === null && !repeats.has(trialPaths(keyOf(trial)).record)) {
        await runTrial(this.run, this.#equip(trial, repeats))
      }
    }
  }

  #note(trial: PlannedTrial, record: TrialRecord): TrialRecord {
    if (record.status === 'completed' && record.cause !== 'server' && record.modelInputHash)
      this.#inputHashes.set(trial, record.modelInputHash)
    return record
  }

  #equip(trial: PlannedTrial, store: Store): Trial {
    return { ...trial, store, surface: this.#surfaces[trial.arm.name] ?? {} }
  }
}
