import { afterAll, beforeAll, inject, type TestContext, test } from 'vitest'
import type { PlannedTrial } from '../core/plan.ts'
import type { TrialRecord } from '../core/record.ts'
import { isExperimentFile } from '../core/resolved.ts'
import { SCRIPTED } from '../core/script.ts'
import type { Settings } from '../core/settings.ts'
import { Job } from '../engine/run/job.ts'
import { keyOf, skippedTasks } from '../engine/run/matrix.ts'
import { failOnOf, isHeld, makePlan } from '../engine/run/plan.ts'
import { outcomeOf } from '../grading/outcome.ts'
import { readEnvironment } from '../load/dotenv.ts'
import { readExperimentFile } from '../load/experiment-file.ts'
import { unpack } from '../load/pack.ts'
import { resolveExperiment } from '../load/resolve.ts'
import { caseName, repeatCommand } from '../report/repeat-command.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { trialOf } from '../store/read/stored-trial.ts'
import { DiskFullError, UsageError } from '../system/errors.ts'
import { printable } from '../system/text/format.ts'
import { watchForCancel } from './cancel.ts'
import { armTag, type TrialMeta, tierTag } from './context.ts'
import { failCase, pointAt } from './diagnosis.ts'
import { annotateTrial, showStoredDuration } from './transcript-note.ts'

/** Each phase has a deadline of its own. Vitest's would leave the case running, and skip its teardown. */
const NO_TIMEOUT = 0

/** Declares one case for each trial of the experiment. It runs in the worker, in the place of the experiment file. */
export function registerCases(exported: unknown): void {
  const { origin, packed, request, startedBy, runDir, job: jobId, isAskedFor, said } = inject('trials')
  const { file, root } = origin
  const written = isExperimentFile(file) ? readExperimentFile(origin) : { ...origin, value: exported }
  const loaded = resolveExperiment(written)
  const definition = packed ? resolveExperiment({ ...origin, value: unpack(packed, loaded.experiment) }) : loaded
  const plan = { ...makePlan(definition, readEnvironment(root), request, startedBy), runDir }
  const trials = new Map(plan.trials.map((trial) => [caseName(keyOf(trial)), trial]))
  const cancel = watchForCancel(plan, jobId)
  let job: Job | undefined
  let unstarted = 0

  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the fixtures that a hook needs from this pattern.
  beforeAll(async ({}, suite) => {
    // `-t` and `--tags-filter` narrow the plan further.
    const selected = suite.tasks.flatMap(({ name, mode }) => (mode === 'skip' ? [] : (trials.get(name) ?? [])))
    job = await Job.start({
      plan: { ...plan, trials: selected },
      job: jobId,
      signal: cancel.signal,
      log: (line) => {
        if (said.includes(line)) return
        suite.meta.said = [...(suite.meta.said ?? []), line]
        console.error(printable(line))
      },
      // Only a live run gets this advice, so only that loads the statistics.
      advise:
        plan.settings.model === SCRIPTED
          ? () => []
          : (await import('../analysis/expectations/out-of-reach.ts')).expectationsOutOfReach,
    })
  }, NO_TIMEOUT)

  afterAll(async () => {
    // Once the job is closed, its guard is gone, and that would pass for the reason.
    const refusal = job?.refusal()
    const failures = (await job?.close()) ?? []
    cancel.stopWatching()
    const full = job?.diskFull
    if (full) {
      const others = failures.filter((failure) => !failure.includes(full))
      const lost = unstarted > 0 ? [`${unstarted} of the selected trials got no result.`] : []
      throw new DiskFullError(printable([full, ...lost, ...others].join('\n')))
    }
    if (unstarted > 0)
      failures.unshift(
        `${unstarted} of the selected trials were not ${job?.stopped ? 'finished' : 'started'}. ${refusal}`,
      )
    if (failures.length > 0) throw new UsageError(printable(failures.join('\n')))
  }, NO_TIMEOUT)

  for (const { id } of skippedTasks(plan.experiment, plan.settings))
    test.skip(`${id} has no script and no calls to play`)

  for (const [name, trial] of trials) {
    const tags = [armTag(trial.arm.name), tierTag(trial.task.tier)]
    // This overrules `--retry`: the job decides what is run again.
    const options = { tags, retry: 0, concurrent: true, skip: isHeld(plan, isAskedFor), timeout: NO_TIMEOUT }
    test(name, options, async ({ task, skip, annotate, onTestFinished }) => {
      if (job?.idle.has(trial)) return skip(job.idle.get(trial))
      const performed = await job?.perform(trial)
      if (!job || !performed) {
        unstarted++
        return skip(job?.refusal() ?? undefined)
      }
      const failures = performed.teardownFailures.join('\n')
      onTestFinished(() => {
        if (failures)
          throw pointAt(file, 'TeardownError', `The trial's record is stored, but its cleanup failed.\n${failures}`)
      })
      // Vitest copies what is attached into the project.
      await judge(job, trial, performed.record, { task, annotate: startedBy === 'run' ? ignore : annotate })
    })
  }
}

const ignore = (async () => {}) as unknown as TestContext['annotate']

async function judge(
  job: Job,
  trial: PlannedTrial,
  record: TrialRecord,
  { task, annotate }: Pick<TestContext, 'task' | 'annotate'>,
): Promise<void> {
  const { file, settings, source, startedBy } = job.run
  const meta: TrialMeta = {
    spentUsd: settings.model === SCRIPTED ? null : job.budget.spentUsd,
    isUnpriced: job.budget.isPartial,
    ran: record.job === job.run.job,
  }
  Object.assign(task.meta, { trial: meta })
  // Vitest would count a paced trial's wait for room.
  if (!meta.ran || settings.isPaced) showStoredDuration(task, job.store, record)
  const trouble = whyRed(trialOf(record), trial.arm.underTest, failOnOf(job.run))
  const hasUi = inject('trialsHasUi')
  if (trouble === null && !hasUi) return
  const start = { experiment: record.experiment, definition: source, startedBy, settings }
  const trialCase = { store: job.store, record, command: repeatCommand(start, record, record.agent.name) }
  if (hasUi) await annotateTrial(trialCase, { task, annotate })
  if (trouble === null) return
  const headline = record.status === 'error' && job.refusal() !== null ? `The run stops here. ${trouble}` : trouble
  await failCase({ ...trialCase, headline, file }, annotate)
}

/** No expectation weighs a leak, so where a trial's grade is left to them, a leak is still red. */
function whyRed(trial: StoredTrial, underTest: boolean, failOn: Settings['failOn']): string | null {
  const { trouble } = outcomeOf(trial, underTest)
  if (failOn !== 'error' || !trial.completed) return trouble
  return trial.leaked ? 'A secret leaked: the agent wrote it in its text, its calls or its files.' : null
}
