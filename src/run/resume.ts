import type { Experiment } from '../definition/experiment.ts'
import { UsageError } from '../errors/errors.ts'
import type { Catalogs } from '../gates/catalogs.ts'
import { describeChanges, storedCatalogs } from '../gates/overlap.ts'
import { GATES_DIR, JOBS_DIR, MANIFEST_FILE, RESULTS_DIR, SUMMARY_FILE, trialPaths } from '../store/layout.ts'
import { type Manifest, manifestSchema } from '../store/manifest.ts'
import { recordSchema, type TrialRecord } from '../store/record.ts'
import type { Store } from '../store/store.ts'
import { shortPath } from '../text/short-path.ts'
import { findConflicts, rewordsPrompt } from './conflicts.ts'
import { countTrials, joinManifests } from './manifest.ts'
import { regradeCommand } from './regrade-command.ts'

/** A run that a new job wants to go on with. Only completed trials bind it, so a broken set-up can be mended. */
export class Resumption {
  readonly #store: Store
  readonly #earlier: Manifest
  /** One completed trial of each cell that has any. */
  readonly #samples: TrialRecord[]

  /** Null for a new run. */
  static of(store: Store): Resumption | null {
    const earlier = store.readJson(MANIFEST_FILE, manifestSchema)
    if (!earlier && store.has(RESULTS_DIR)) {
      throw new UsageError(
        `${shortPath(store.dir)} holds results but no ${MANIFEST_FILE}, so it cannot be resumed. Choose another TRIALS_RUN.`,
      )
    }
    return earlier ? new Resumption(store, earlier) : null
  }

  private constructor(store: Store, earlier: Manifest) {
    this.#store = store
    this.#earlier = earlier
    this.#samples = earlier.cells.flatMap(({ arm, task, trials }) => {
      for (const trialN of trials) {
        const record = store.readJson(trialPaths({ arm, taskId: task, trialN }).record, recordSchema)
        if (record?.status === 'completed') return [record]
      }
      return []
    })
  }

  /** Throws when the settings or the definition have changed. */
  checkDefinition(later: Manifest, { tasks }: Experiment): void {
    const cells = this.#samples.map(({ arm, taskId }) => ({ arm, task: taskId, trials: [] }))
    const conflicts = findConflicts({ ...this.#earlier, cells }, later)
    const reworded = tasks.filter((task) =>
      this.#samples.some((record) => rewordsPrompt(task, record, this.#store.redactor)),
    )
    this.#refuse(conflicts.length > 0 ? conflicts : reworded.map(({ id }) => `The prompt of task "${id}" has changed`))
  }

  /** Throws when the CLI or a server has changed. Else it makes room for new gate evidence, and joins the manifests. */
  extend(later: Manifest, catalogs: Catalogs, log: (line: string) => void): Manifest {
    const [store, earlier] = [this.#store, this.#earlier]
    if (this.#samples.length > 0) {
      this.#refuse([
        ...findConflicts({ ...earlier, cells: [] }, later),
        ...describeChanges(storedCatalogs(store), catalogs, 'the run began'),
      ])
    }
    for (const name of store.list(GATES_DIR)) {
      store.move(`${GATES_DIR}/${name}`, `${JOBS_DIR}/${earlier.jobs.at(-1)?.id}/${name}`)
    }

    const joined = joinManifests(earlier, later)
    for (const taskId of new Set(this.#samples.map(({ taskId }) => taskId))) {
      const hash = earlier.hashes.graders[taskId]
      if (hash === undefined || hash === joined.hashes.graders[taskId]) continue
      // The old hash stands until `regrade` has applied the new grader to the stored trials.
      joined.hashes.graders[taskId] = hash
      log(`The grader of "${taskId}" has changed. To grade all its trials alike, run: ${regradeCommand(store)}`)
    }
    // Adding trials after seeing the results is a way to fish for a verdict, so the report says when it was done.
    joined.exploratory ||= countTrials(joined) > countTrials(earlier) && store.has(SUMMARY_FILE)
    return joined
  }

  #refuse(conflicts: string[]): void {
    if (conflicts.length === 0) return
    const lines = conflicts.map((conflict) => `  ${conflict}`)
    throw new UsageError(
      [
        `Run "${this.#earlier.runName}" cannot be resumed:`,
        ...lines,
        'Undo the change, or choose another TRIALS_RUN.',
      ].join('\n'),
    )
  }
}
