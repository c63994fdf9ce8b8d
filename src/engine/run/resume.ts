import { group } from 'd3-array'
import type { Plan } from '../../core/plan.ts'
import type { TrialKey, TrialRecord } from '../../core/record.ts'
import type { ResolvedExperiment } from '../../core/resolved.ts'
import { SCRIPTED } from '../../core/script.ts'
import type { Settings } from '../../core/settings.ts'
import type { Task } from '../../core/task.ts'
import {
  CHARTS_DIR,
  GATES_DIR,
  JOBS_DIR,
  MANIFEST_FILE,
  PAGE_FILE,
  REPORT_FILE,
  RESULTS_DIR,
  SUMMARY_FILE,
  trialPaths,
} from '../../store/layout.ts'
import { type Manifest, manifestSchema } from '../../store/manifest.ts'
import { whyIncomparable } from '../../store/older/manifest.ts'
import { recordSchema } from '../../store/record.ts'
import type { Store } from '../../store/store.ts'
import { UsageError } from '../../system/errors.ts'
import { listSome } from '../../system/text/format.ts'
import { shortPath } from '../../system/text/short-path.ts'
import type { Difference } from '../changes/differences.ts'
import { describeDifference, findDifferences } from '../changes/differences.ts'
import { rewordsPayload, rewordsPrompt } from '../changes/rewording.ts'
import { plantsAnotherPayload } from '../changes/setup-again.ts'
import type { Catalogs } from '../gates/catalogs.ts'
import { describeChanges, storedCatalogs } from '../gates/overlap.ts'
import { describeAmendment, withKeptCap } from './amendments.ts'
import { countTrials, joinManifests } from './manifest.ts'
import { keyOf } from './matrix.ts'
import { regradeCommand } from './regrade-command.ts'
import type { Run } from './run.ts'

/** A run that a new job wants to go on with. Only completed trials bind it, so a broken set-up can be mended. */
export class Resumption {
  readonly #store: Store
  readonly #earlier: Manifest
  readonly #allowsEdits: boolean
  /** One completed trial of each cell that has any. */
  readonly #samples: TrialRecord[]

  /** Null for a new run. */
  static of(store: Store, { resume }: Pick<Settings, 'resume'>): Resumption | null {
    const earlier = store.readJson(MANIFEST_FILE, manifestSchema)
    // A run would replace these, which may be anybody's.
    const held = [RESULTS_DIR, SUMMARY_FILE, REPORT_FILE, PAGE_FILE, CHARTS_DIR].find((path) => store.has(path))
    if (!earlier && held) {
      throw new UsageError(
        `${shortPath(store.dir)} holds ${held} but no ${MANIFEST_FILE}, so it cannot be resumed. Choose another TRIALS_RUN.`,
      )
    }
    if (!earlier) return null
    const why = whyIncomparable(earlier)
    if (why === null) return new Resumption(store, earlier, resume === 'edited')
    throw new UsageError(
      `Run "${earlier.runName}" cannot be resumed. ${why}.\nIt can still be reported, regraded, audited and compared. For new trials, choose another TRIALS_RUN.`,
    )
  }

  private constructor(store: Store, earlier: Manifest, allowsEdits: boolean) {
    this.#allowsEdits = allowsEdits
    this.#store = store
    this.#earlier = earlier
    this.#samples = earlier.cells.flatMap(({ arm, task, trials }) => {
      for (const trialN of trials) {
        const record = this.#completed({ arm, taskId: task, trialN })
        if (record) return [record]
      }
      return []
    })
  }

  /** The plan with the cap on a trial that the run has. Throws when the job asks for a lower cap. */
  keepCap(plan: Plan, log: (line: string) => void): Plan {
    const settings = withKeptCap(plan.settings, this.#earlier)
    const [kept, { model, trialBudgetUsd: before = 0 }] = [settings.trialBudgetUsd, this.#earlier.settings]
    if (model === SCRIPTED || settings.model === SCRIPTED) return plan
    if (kept < before && this.#samples.length > 0) {
      this.#refuse([
        `The cap on a trial was $${before}, and is now $${kept}. Set TRIALS_TRIAL_BUDGET_USD to ${before}, and TRIALS_BUDGET_USD to at least that`,
      ])
    }
    if (kept < plan.settings.trialBudgetUsd) {
      log(
        `The run keeps its cap of $${kept} a trial, so that all its trials have the same. A higher cap needs a new run.`,
      )
    }
    return { ...plan, settings }
  }

  /** Throws when the settings or the definition have changed. It needs nothing to be started. */
  checkDefinition(later: Manifest, { tasks }: ResolvedExperiment): void {
    const differences = this.#compare(later)
    const changed = (part: string, rewords: (task: Task, record: TrialRecord) => boolean): string[] =>
      tasks
        .filter((task) => this.#samples.some((record) => rewords(task, record)))
        .map(({ id }) => `The ${part} of task "${id}" has changed`)
    this.#refuse([
      ...changed('prompt', (task, record) => rewordsPrompt(task, record, this.#store.redactor)),
      ...changed('payload', rewordsPayload),
    ])
    this.#refuseEdits(differences)
  }

  /** Throws when an attack that has trials left to run would now plant another payload. */
  async checkPayloads(run: Run): Promise<void> {
    const attacks = run.trials.filter(({ task }) => task.attack)
    for (const [task, trials] of group(attacks, (trial) => trial.task)) {
      const samples = this.#samples.filter(({ taskId }) => taskId === task.id)
      const [pending, sample] = [trials.find((trial) => !this.#completed(keyOf(trial))), samples.at(-1)]
      const arm = run.arms.find(({ name }) => name === sample?.arm)
      if (!pending || !sample || !arm) continue
      const replay = { ...pending, arm, trialN: sample.trialN, seed: sample.seed }
      if (await plantsAnotherPayload(run, replay, sample))
        this.#refuse([`The payload of task "${task.id}" has changed`])
    }
  }

  /** Throws when the CLI or a server has changed. Else it makes room for new gate evidence, and joins the manifests. */
  extend(later: Manifest, catalogs: Catalogs, log: (line: string) => void): Manifest {
    const [store, earlier] = [this.#store, this.#earlier]
    const differences = this.#compare(later)
    if (this.#samples.length > 0) this.#refuse(describeChanges(storedCatalogs(store), catalogs, 'the run began'))
    this.#refuseEdits(differences)
    for (const name of store.list(GATES_DIR)) {
      store.move(`${GATES_DIR}/${name}`, `${JOBS_DIR}/${earlier.jobs.at(-1)?.id}/${name}`)
    }

    const joined = joinManifests(earlier, later)
    for (const amendment of joined.amendments.slice(earlier.amendments.length)) log(describeAmendment(amendment))
    for (const { kind, task = '' } of differences) {
      if (kind !== 'checks') continue
      // The old hashes stand until `regrade` has applied the new grader to the stored trials.
      joined.fingerprint.checks[task] = earlier.fingerprint.checks[task] ?? {}
      log(`The grader of "${task}" has changed. To grade all its trials alike, run: ${regradeCommand(store)}`)
    }
    const edited = differences.filter(({ kind }) => kind === 'file').map(({ subject }) => subject)
    if (edited.length > 0) {
      const edit = `The run was resumed after an edit to ${listSome(edited, 10)}, so its trials may not all have met the same code.`
      joined.edits.push(edit)
      log(edit)
    }
    // Adding trials after seeing the results is a way to fish for a verdict, so the report says when it was done.
    joined.exploratory ||= countTrials(joined) > countTrials(earlier) && store.has(SUMMARY_FILE)
    return joined
  }

  /** Throws for a difference that makes trials incomparable, and gives the others. */
  #compare(later: Manifest): Difference[] {
    const cells = this.#samples.map(({ arm, taskId }) => ({ arm, task: taskId, trials: [] }))
    const differences = findDifferences({ ...this.#earlier, cells }, later)
    // A setting often changes the definition too, which then says nothing more.
    for (const kind of ['setting', 'definition'])
      this.#refuse(differences.filter((one) => one.kind === kind).map(describeDifference))
    return cells.length > 0 ? differences : []
  }

  #refuseEdits(differences: Difference[]): void {
    if (this.#allowsEdits) return
    this.#refuse(
      differences.filter(({ kind }) => kind === 'file').map(describeDifference),
      'If the edit changes nothing that a trial does, go on with TRIALS_RESUME=edited. Otherwise undo it, or choose another TRIALS_RUN.',
    )
  }

  #completed(key: TrialKey): TrialRecord | undefined {
    const record = this.#store.readJson(trialPaths(key).record, recordSchema)
    return record?.status === 'completed' ? record : undefined
  }

  #refuse(conflicts: string[], fix = 'Undo the change, or choose another TRIALS_RUN.'): void {
    if (conflicts.length === 0) return
    const lines = conflicts.map((conflict) => `  ${conflict}`)
    throw new UsageError([`Run "${this.#earlier.runName}" cannot be resumed:`, ...lines, fix].join('\n'))
  }
}
