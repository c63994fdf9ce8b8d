import type {
  Reporter,
  TestCase,
  TestModule,
  TestProject,
  TestRunEndReason,
  TestSpecification,
  Vitest,
} from 'vitest/node'
import { SCRIPTED } from '../core/script.ts'
import { withKeptCap } from '../engine/run/amendments.ts'
import { findImports } from '../load/import-source.ts'
import { runCommand } from '../report/repeat-command.ts'
import { MANIFEST_FILE, PAGE_FILE, REPORT_FILE } from '../store/layout.ts'
import { manifestSchema } from '../store/manifest.ts'
import { recordSchema } from '../store/record.ts'
import { DiskFullError, describeError, UsageError } from '../system/errors.ts'
import { printable } from '../system/text/format.ts'
import { shortPath } from '../system/text/short-path.ts'
import { stopFile, type TrialMeta } from './context.ts'
import { Progress } from './progress.ts'
import { describeUnknownNames } from './unknown-names.ts'
import type { Order } from './watched-job.ts'
import { claimFolder, describePlan, hasStarted, isWaiting, prepareJob, type WatchedJob } from './watched-job.ts'

/** These print a document on standard output, which our lines would break. */
const DOCUMENT_REPORTERS = ['json', 'junit', 'tap', 'tap-flat']

const loadReport = () => Promise.all([import('../report/write.ts'), import('../report/terminal.ts')])

/** Loads and compiles all that a report needs, for a time when this process only waits for the worker. */
async function prepareReport(): Promise<void> {
  await Promise.all([loadReport(), import('../report/html/page.ts')])
  for (const schema of [manifestSchema, recordSchema]) schema.safeParse({})
}

/** Shows progress, and writes the report when an experiment's cases have run. */
export class TrialsReporter implements Reporter {
  readonly #vitest: Vitest
  readonly #jobs = new Map<TestProject, WatchedJob>()
  /** The projects whose job has run. */
  readonly #spent = new Set<TestProject>()
  #hasCheckedNames = false

  constructor(vitest: Vitest) {
    this.#vitest = vitest
  }

  add(project: TestProject, order: Order): WatchedJob {
    const job = prepareJob(project, order)
    this.#jobs.set(project, job)
    const { ui, reporters } = this.#vitest.config
    project.provide('trialsHasUi', Boolean(ui) || reporters.some((one) => Array.isArray(one) && one[0] === 'html'))
    // An experiment runs alone, after the user's other tests: anything beside it would be noise in its timings.
    project.config.sequence.groupOrder = 100 + this.#jobs.size
    // Saving a file must never start paid trials. Only a closed watcher covers a saved config too.
    if (job.plan.settings.model !== SCRIPTED && !isWaiting(job)) void this.#vitest.vite.watcher.close()
    return job
  }

  async onTestRunStart(specifications: readonly TestSpecification[]): Promise<void> {
    const ours = specifications.filter(({ project }) => this.#jobs.has(project))
    for (const { project, moduleId } of ours) {
      const job = this.#renew(project)
      if (job) claimFolder(project, job)
      // This process is idle while the worker starts, which would ask for each file in turn.
      const { ssr } = project.vite.environments
      if (ssr) void findImports(ssr, moduleId)
    }
    // A failure to load shows when the report is due.
    if (ours.length > 0) prepareReport().catch(() => {})
    process.off('exit', this.#onEarlyExit).once('exit', this.#onEarlyExit)
    if (this.#hasCheckedNames || ours.length === 0) return
    this.#hasCheckedNames = true
    const plans = [...this.#jobs.values()].map(({ plan }) => plan)
    for (const line of await describeUnknownNames(plans, this.#vitest.config)) this.#vitest.logger.warn(line)
  }

  /** Under watch mode, each test run is a new job. Settings that were edited since must not start paying. */
  #renew(project: TestProject): WatchedJob | undefined {
    const last = this.#jobs.get(project)
    if (!last || !this.#spent.delete(project)) return last
    const isAskedFor = last.order.isAskedFor && last.plan.settings.model !== SCRIPTED
    const job = prepareJob(project, { ...last.order, isAskedFor })
    this.#jobs.set(project, job)
    return job
  }

  onTestModuleStart(module: TestModule): void {
    const job = this.#jobs.get(module.project)
    if (!job) return
    const count = selectedCases(module).length
    if (isWaiting(job)) {
      this.#say(
        job,
        `skipped. A live run costs money, so it starts only when you ask for it: npx vitest run --project ${module.project.name}`,
      )
    }
    if (count === 0) return
    job.progress = new Progress(count)
    const settings = withKeptCap(job.plan.settings, job.store.tryJson(MANIFEST_FILE, manifestSchema))
    this.#say(job, describePlan({ ...job, plan: { ...job.plan, settings } }, count))
    // Vitest clears the listeners that were there before the run began.
    this.#vitest.onCancel(() => {
      if (job.progress) job.store.write(stopFile(job.id), '')
    })
  }

  onTestCaseReady(testCase: TestCase): void {
    if (testCase.options.mode === 'run') this.#jobs.get(testCase.project)?.progress?.start(performance.now())
  }

  onTestCaseResult(testCase: TestCase): void {
    const job = this.#jobs.get(testCase.project)
    const { trial } = testCase.meta() as { trial?: TrialMeta }
    const line = trial && job?.progress?.finish(trial, performance.now())
    if (job && line) this.#say(job, line)
  }

  async onTestRunEnd(
    modules: readonly TestModule[],
    errors: readonly unknown[],
    reason: TestRunEndReason,
  ): Promise<void> {
    process.off('exit', this.#onEarlyExit)
    const ours = modules.filter(({ project }) => this.#jobs.has(project))
    const started = [...this.#jobs].filter(([, job]) => job.progress)
    if (
      started.length === 0 &&
      ours.length > 0 &&
      reason === 'passed' &&
      modules.every((module) => selectedCases(module).length === 0)
    ) {
      this.#failOnEmptySelection()
    }
    for (const [project, job] of started) {
      const stored = job.progress?.describeStored(job.plan.settings.run)
      job.progress = undefined
      job.store.remove(stopFile(job.id))
      const isFull = ours.some(
        (module) => module.project === project && module.errors().some(({ name }) => name === DiskFullError.NAME),
      )
      if (hasStarted(job) && isFull) this.#print(`To resume, once there is room: ${this.#resumeCommand(job)}`)
      else if (hasStarted(job)) await this.#report(job, reason === 'interrupted' || errors.length > 0)
      if (stored && !job.order.partOf) this.#say(job, stored)
    }
    for (const job of this.#jobs.values()) job.release?.()
    for (const [project] of started) this.#spent.add(project)
  }

  async #report(job: WatchedJob, interrupted: boolean): Promise<void> {
    const [{ expectationsHold, writeReport }, { renderTerminal }] = await loadReport()
    try {
      const summary = await writeReport(job.store)
      if (job.order.partOf) return
      const isComplete = summary.arms.every(({ errors, missing }) => errors === 0 && missing === 0)
      this.#print(
        `\n${renderTerminal(summary)}\n\nCharts and transcripts: ${shortPath(job.store.dir, PAGE_FILE)}\nReport: ${shortPath(job.store.dir, REPORT_FILE)}`,
      )
      if (!isComplete && summary.sharedState.length === 0)
        this.#print(`To run the trials that are missing or ended in error: ${this.#resumeCommand(job)}`)
      if (!expectationsHold(summary) || interrupted) process.exitCode = 1
    } catch (error) {
      this.#fail(
        `The records are stored in ${shortPath(job.store.dir)}, but the report failed: ${describeError(error)}`,
      )
    }
  }

  #failOnEmptySelection(): void {
    if ([...this.#jobs.values()].some(isWaiting)) process.exitCode = 1
    else this.#fail('No trial matches -t or --tags-filter. See the names with: npx vitest list')
  }

  /** Vitest exits at once on a signal, with no hook but this one. */
  readonly #onEarlyExit = (): void => {
    for (const job of this.#jobs.values()) {
      job.release?.()
      if (job.progress && hasStarted(job)) {
        this.#print(`\nInterrupted. The finished trials are stored. To resume:\n${this.#resumeCommand(job)}`)
      }
    }
  }

  #resumeCommand({ plan, order }: WatchedJob): string {
    if (order.partOf) return order.partOf.resumeCommand
    const { testNamePattern, tagsFilter = [] } = this.#vitest.config
    const start = { experiment: plan.experiment.name, definition: plan.source, startedBy: plan.startedBy }
    return runCommand(start, { ...plan.request, run: plan.settings.run }, [
      ...(testNamePattern ? ['-t', testNamePattern.source] : []),
      ...tagsFilter.flatMap((filter) => ['--tags-filter', filter]),
    ])
  }

  #say({ plan }: WatchedJob, line: string): void {
    this.#print(`${plan.experiment.name}: ${line}`)
  }

  #print(text: string): void {
    const { config, logger } = this.#vitest
    if (config.reporters.some((reporter) => Array.isArray(reporter) && DOCUMENT_REPORTERS.includes(reporter[0]))) {
      logger.error(text)
    } else logger.log(text)
  }

  #fail(message: string): void {
    this.#vitest.logger.error(new UsageError(printable(message)).stack)
    process.exitCode = 1
  }
}

function selectedCases(module: TestModule): TestCase[] {
  return [...module.children.allTests()].filter(({ options }) => options.mode !== 'skip' && options.mode !== 'todo')
}
