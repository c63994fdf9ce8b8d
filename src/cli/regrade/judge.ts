import { dirname } from 'node:path'
import { AGENT_NAMES } from '../../core/agent.ts'
import { SCRIPTED } from '../../core/script.ts'
import { checkJudge } from '../../engine/gates/judge.ts'
import { judgeStored } from '../../engine/judge/judge.ts'
import { Budget } from '../../engine/run/budget.ts'
import { withRun } from '../../engine/run/launch.ts'
import { makeStage } from '../../engine/run/plan.ts'
import { readEnvironment } from '../../load/dotenv.ts'
import { definitionOf } from '../../load/of-run.ts'
import { readSettings } from '../../load/request.ts'
import { JOBS_DIR, trialPaths } from '../../store/layout.ts'
import { lockRun } from '../../store/lock.ts'
import { type RunFolder, storedKeys, tryRecord } from '../../store/open.ts'
import { Store } from '../../store/store.ts'
import { UsageError } from '../../system/errors.ts'
import { formatUsd, plural } from '../../system/text/format.ts'

/** Gets a verdict for each trial that has none on today's rubric, and stores it as evidence. It returns what to tell the user. */
export async function judgeRun({ store: folder, manifest }: RunFolder, file: string | undefined): Promise<string[]> {
  const { model, budgetUsd } = manifest.settings
  if (model === SCRIPTED)
    throw new UsageError("The run is scripted, so it has no model's answers to judge. Leave out --judge.")
  const definition = await definitionOf(manifest, file)
  const { name, arms, tasks, judge } = definition.experiment
  const usual = manifest.arms.find((arm) => arms[arm.name]?.agent === undefined)?.agent
  const env = readEnvironment(definition.root)
  const asked = readSettings(definition.experiment, env)
  // The judge needs none of the experiment's services or secrets.
  const stage = makeStage(
    { name, arms, tasks, judge },
    { root: definition.root, dir: dirname(definition.file), env },
    { budgetUsd, ...asked, run: manifest.runName, model, agent: AGENT_NAMES.find((agent) => agent === usual) },
  )
  const release = await lockRun(folder)
  return withRun(stage, async (run) => {
    const store = new Store(folder.dir, run.secrets.redactor)
    const budget = new Budget(run.settings, store)
    const before = budget.spentUsd
    const judged = tasks.filter(
      ({ id, rubric }) => rubric && manifest.settings.tasks.includes(id) && run.settings.tasks.includes(id),
    )
    const refuseIfSpent = (): void => {
      const refusal = budget.refusal()
      if (refusal) throw new UsageError(refusal)
    }
    refuseIfSpent()
    const gate = await checkJudge(run, judged)
    store.writeJson(`${JOBS_DIR}/regrade-${Date.now()}/judge.json`, gate)
    if (gate.problems.length > 0) throw new UsageError(gate.problems.join('\n'))

    let count = 0
    for (const key of storedKeys(store)) {
      const [record, task] = [tryRecord(store, key), judged.find(({ id }) => id === key.taskId)]
      if (typeof record !== 'object' || !task) continue
      refuseIfSpent()
      const renewed = await judgeStored(run, store, task, record)
      if (renewed === record) continue
      store.writeJson(trialPaths(key).record, renewed)
      budget.addJudging(renewed, record)
      count++
    }
    const spent = new Budget(run.settings, store).spentUsd - before
    return [...gate.notes, `Asked the judge about ${plural(count, 'trial')}, at a known cost of ${formatUsd(spent)}.`]
  }).finally(release)
}
