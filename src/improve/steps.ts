import { mean, sum } from 'd3-array'
import type { Definition } from '../core/resolved.ts'
import type { Task } from '../core/task.ts'
import type { Variant } from '../core/variant.ts'
import { Budget } from '../engine/run/budget.ts'
import { cellOf, readRun, type StoredRun } from '../store/read/run.ts'
import { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import { plural } from '../system/text/format.ts'
import { shortPath } from '../system/text/short-path.ts'
import { runExperiment } from '../vitest/run-experiment.ts'
import type { Scores } from './selection.ts'
import { add, NOTHING, type Spend } from './spend.ts'
import type { Subject } from './subject.ts'

/** The runs of one `improve`, under one budget. Each is an ordinary run, so a finished one is free to take again. */
export class Steps {
  spent = NOTHING
  /** Kept from the search, for the final test. */
  setAside = NOTHING
  readonly runs: StoredRun[] = []
  readonly #definition: Definition
  readonly #subject: Subject
  readonly #resumeCommand: string
  readonly #said: string[] = []

  constructor(definition: Definition, subject: Subject, resumeCommand: string) {
    this.#definition = definition
    this.#subject = subject
    this.#resumeCommand = resumeCommand
  }

  get left(): Spend {
    const { budgetUsd, budgetTokens } = this.#subject.stage.settings
    return add({ usd: budgetUsd, tokens: budgetTokens }, add(this.spent, this.setAside), -1)
  }

  get isSpent(): boolean {
    return this.left.usd <= 0 || this.left.tokens < 1
  }

  /** Null when the budget ended first. Whether the run was red says nothing here: only a trial without a grade stops it. */
  async run(step: string, variants: Record<string, Variant | undefined>, tasks: Task[]): Promise<StoredRun | null> {
    if (this.isSpent) return null
    const { arm, stage } = this.#subject
    const caps = { budgetUsd: Number(this.left.usd.toPrecision(4)), budgetTokens: Math.floor(this.left.tokens) }
    const whole = { tasks: undefined, tiers: undefined, shard: undefined, replay: undefined, overlap: undefined }
    const { dir } = await runExperiment(
      this.#definition,
      { ...stage.request, ...whole, ...caps, run: `${stage.settings.run}-${step}`, failOn: 'error' },
      {
        ...stage.experiment,
        // A copy, since a run notes its own place for each variant, and a file's must keep its lines.
        arms: Object.fromEntries(
          Object.entries(variants).map(([name, variant]) => [name, { ...arm, variant: structuredClone(variant) }]),
        ),
        tasks: tasks.map((task) => ({ ...task, applicableArms: undefined })),
      },
      { resumeCommand: this.#resumeCommand, said: this.#said },
    )
    const run = readRun(new Store(dir))
    const budget = new Budget({ ...stage.settings, ...caps }, run.store)
    this.spent = add(this.spent, budget.charged)
    if (run.sharedState.length > 0)
      throw new UsageError(
        `Trials changed what other trials read, so they cannot be compared. See ${shortPath(dir, 'report.md')}`,
      )
    const open = sum(run.cells, ({ planned, completed }) => planned.size - completed.length)
    if (open === 0) {
      this.runs.push(run)
      return run
    }
    if (budget.isSpent) return null
    const error = run.cells.flatMap(({ trials }) => trials).find(({ completed }) => !completed)?.error
    const why = error ? `The first error: ${run.store.redactor.text(error)}` : `See ${shortPath(dir, 'report.md')}`
    return this.stop(`${plural(open, 'trial')} of ${shortPath(dir)} did not finish. ${why}`)
  }

  stop(why: string): never {
    throw new UsageError(
      `${why}\nThere is no verdict. The finished trials are stored. To resume:\n${this.#resumeCommand}`,
    )
  }
}

/** In the order of `tasks`. */
export function scoresOf(run: StoredRun, arm: string, tasks: string[]): Scores {
  return new Map(
    tasks.map((task) => {
      const trials = cellOf(run, arm, task)?.completed ?? []
      const tokens = trials.map(({ totalTokens }) => totalTokens)
      const passed = trials.filter((trial) => trial.passed).length
      return [task, { passed, trials: trials.length, tokens: tokens.includes(null) ? null : (mean(tokens) ?? null) }]
    }),
  )
}
