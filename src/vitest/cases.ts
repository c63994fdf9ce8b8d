import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, inject, type TestContext, test } from 'vitest'
import { expectationsOutOfReach } from '../analysis/expectations/out-of-reach.ts'
import type { PlannedTrial } from '../core/plan.ts'
import { SCRIPTED } from '../core/script.ts'
import type { TrialSlot } from '../engine/run/job.ts'
import { Job } from '../engine/run/job.ts'
import { keyOf, skippedTasks } from '../engine/run/matrix.ts'
import { makePlan } from '../engine/run/plan.ts'
import { MACHINERY_FAILED, outcomeOf } from '../grading/outcome.ts'
import { readEnvironment } from '../load/dotenv.ts'
import { validateExperiment } from '../load/validate.ts'
import { caseName, repeatCommand } from '../report/repeat-command.ts'
import { trialOf } from '../store/read/stored-trial.ts'
import { UsageError } from '../system/errors.ts'
import { watchForCancel } from './cancel.ts'
import { armTag, type TrialMeta, tierTag } from './context.ts'
import { failCase } from './diagnosis.ts'
import { pointAt } from './point-at.ts'
import { annotateTrial, showStoredDuration } from './transcript-note.ts'

/** Each phase has a deadline of its own. Vitest's would leave the case running, and skip its teardown. */
const NO_TIMEOUT = 0

/** Declares one case for each trial of the experiment. It runs in the worker, in the place of the experiment file. */
export function registerCases(definition: unknown): void {
  const { runName, job: jobId, mayPay, ...place } = inject('trials')
  const { file, root } = place
  const plan = makePlan({ ...place, experiment: validateExperiment(definition, file) }, readEnvironment(root), runName)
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
      log: console.error,
      advise: expectationsOutOfReach,
    })
  }, NO_TIMEOUT)

  afterAll(async () => {
    // Once the job is closed, its guard is gone, and that would pass for the reason.
    const refusal = job?.refusal()
    const failures = (await job?.close()) ?? []
    cancel.stopWatching()
    if (unstarted > 0) failures.unshift(`${unstarted} of the selected trials were not started. ${refusal}`)
    if (failures.length > 0) throw new UsageError(failures.join('\n'))
  }, NO_TIMEOUT)

  const trialTest = test.extend<{ slot: TrialSlot | null }>({
    slot: async ({ task }, use) => {
      const trial = trials.get(task.name)
      const retries = task.result?.retryCount ?? 0
      if (retries > 0) await sleep(1000 * 4 ** Math.min(retries - 1, 3))
      const slot = job && trial ? await job.open(trial) : null
      await use(slot)
      const failures = (await slot?.close()) ?? []
      if (failures.length > 0) {
        throw pointAt(
          file,
          'TeardownError',
          `The trial's record is stored, but its cleanup failed.\n${failures.join('\n')}`,
        )
      }
    },
  })

  // This overrules `--retry` too: an agent's failure is data, and is never run again. Vitest drops a condition that is
  // a function, so the message decides.
  const retry = { count: plan.settings.retries, condition: new RegExp(`^${MACHINERY_FAILED}`) }

  for (const { id } of skippedTasks(plan.experiment, plan.settings))
    test.skip(`${id} has no script and no calls to play`)

  for (const [name, trial] of trials) {
    const tags = [armTag(trial.arm.name), tierTag(trial.task.tier)]
    trialTest(
      name,
      { tags, retry, concurrent: true, skip: plan.settings.model !== SCRIPTED && !mayPay, timeout: NO_TIMEOUT },
      async ({ slot, task, skip, annotate }) => {
        if (job && slot) return judge(job, trial, slot, { task, annotate })
        unstarted++
        skip(job?.refusal() ?? undefined)
      },
    )
  }
}

async function judge(
  job: Job,
  trial: PlannedTrial,
  slot: TrialSlot,
  { task, annotate }: Pick<TestContext, 'task' | 'annotate'>,
): Promise<void> {
  const { file, settings } = job.run
  const record = await slot.record()
  const meta: TrialMeta = {
    spentUsd: settings.model === SCRIPTED ? null : job.budget.spentUsd,
    isUnpriced: job.budget.isPartial,
    ran: record.job === job.run.job,
  }
  Object.assign(task.meta, { trial: meta })
  const trialCase = {
    store: job.store,
    record,
    command: repeatCommand(record.experiment, settings, record, record.agent.name),
  }
  if (!meta.ran) showStoredDuration(task, job.store, record)
  if (inject('trialsHasUi')) await annotateTrial(trialCase, { task, annotate })
  const { trouble } = outcomeOf(trialOf(record), trial.arm.underTest)
  if (trouble === null || (settings.failOn === 'error' && record.status === 'completed')) return
  // An error that begins otherwise is not retried.
  const headline = record.status === 'error' && job.refusal() !== null ? `The run stops here. ${trouble}` : trouble
  await failCase({ ...trialCase, headline, file }, annotate)
}
