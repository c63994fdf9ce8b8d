import { chooseScript, SCRIPTED } from '../definition/script.ts'
import { trialSeed } from '../definition/seed.ts'
import type { Surface } from '../mcp/surface.ts'
import type { PlannedTrial } from '../run/matrix.ts'
import type { Run } from '../run/run.ts'
import { Store } from '../store/store.ts'
import { runTrial } from '../trial/trial.ts'
import type { Findings } from './gate.ts'

/** Shows that each selected attack can be caught, by playing its gullible script on each selected arm. */
export async function checkDetectors(run: Run, surfaces: Record<string, Surface>): Promise<Findings> {
  const store = new Store(run.guard.makeDir(), run.secrets.redactor)
  const cells = new Map<string, PlannedTrial>(
    run.trials
      .filter(({ arm, task }) => arm.hasServer && task.attack)
      .map((trial) => [`${trial.task.id} on ${trial.arm.name}`, trial]),
  )
  const problems: string[] = []
  const unchecked = new Set<string>()
  const details: Record<string, unknown> = {}

  for (const [cell, { arm, task }] of cells) {
    const script = chooseScript(task.script, 'gullible')
    if (script?.name !== 'gullible' || !arm.agent.scripted) {
      unchecked.add(arm.agent.scripted ? task.id : `${cell} (its agent cannot play scripts)`)
      continue
    }
    const seed = trialSeed(run.experiment.name, `${run.settings.seed}:detectors`, task.id, 1)
    const surface = surfaces[arm.name] ?? {}
    const { error, metrics } = await runTrial(run, {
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
