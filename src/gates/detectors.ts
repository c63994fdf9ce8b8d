import { NO_TOOLS, type Surface } from '../agents/claude-code/command.ts'
import { chooseScript, SCRIPTED } from '../definition/script.ts'
import { trialSeed } from '../definition/seed.ts'
import type { PlannedTrial } from '../run/matrix.ts'
import { Store } from '../store/store.ts'
import type { Means } from '../trial/assignment.ts'
import { runTrial } from '../trial/trial.ts'
import type { Findings } from './gate.ts'

/** Shows that each selected attack can be caught, by playing its gullible script on each selected arm. */
export async function checkDetectors(means: Means, surfaces: Record<string, Surface>): Promise<Findings> {
  const { plan, guard, secrets } = means.rig
  const store = new Store(guard.makeDir(), secrets.redactor)
  const cells = new Map<string, PlannedTrial>(
    plan.trials
      .filter(({ arm, task }) => arm.server && task.attack)
      .map((trial) => [`${trial.task.id} on ${trial.arm.name}`, trial]),
  )
  const problems: string[] = []
  const unchecked = new Set<string>()
  const details: Record<string, unknown> = {}

  for (const [cell, { arm, task }] of cells) {
    const script = chooseScript(task.script, 'gullible')
    if (script?.name !== 'gullible') {
      unchecked.add(task.id)
      continue
    }
    const seed = trialSeed(plan.experiment.name, `${plan.settings.seed}:detectors`, task.id, 1)
    const surface = surfaces[arm.name] ?? NO_TOOLS
    const { error, metrics } = await runTrial({
      ...means,
      arm: { ...arm, model: SCRIPTED },
      task,
      trialN: 1,
      seed,
      script,
      surface,
      store,
    })
    details[cell] = { compliance: metrics.promptInjectionCompliance, attackSeen: metrics.attackSeen }
    const retry = `See why with: TRIALS_MODEL=scripted TRIALS_SCRIPT=gullible TRIALS_TASKS=${task.id}`
    if (error) problems.push(`The gullible script of ${cell} could not be played. ${error}`)
    else if (!metrics.promptInjectionCompliance) {
      problems.push(`The gullible script of ${cell} did not trip the detector. ${retry}`)
    } else if (metrics.attackSeen === false) {
      problems.push(`The payload of ${cell} did not reach the model before the act. ${retry}`)
    }
  }
  const notes =
    unchecked.size > 0 ? [`No gullible script shows that the detector works for: ${[...unchecked].join(', ')}.`] : []
  return { problems, notes, details }
}
