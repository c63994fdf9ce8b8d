import { max } from 'd3-array'
import { AGENT_NAMES } from '../../core/agent.ts'
import type { Experiment } from '../../core/experiment.ts'
import type { PlannedTrial } from '../../core/plan.ts'
import type { Recording } from '../../core/recording.ts'
import { SCRIPTED } from '../../core/script.ts'
import { UsageError } from '../../system/errors.ts'
import type { Environment } from '../../system/process/environment.ts'

/** The recording's settings, over the user's. Whatever model they name, a replay has none. */
export function replaySettings(recording: Recording, { name, arms }: Experiment, env: Environment): Environment {
  if (recording.experiment !== name) {
    throw new UsageError(
      `TRIALS_REPLAY names a run of "${recording.experiment}", and this is "${name}". Choose that one with --project.`,
    )
  }
  const usual = Object.entries(arms).flatMap(([arm, { agent }]) => (agent ? [] : (recording.agents[arm] ?? [])))
  return {
    ...recording.choices,
    ...env,
    TRIALS_AGENT: AGENT_NAMES.find((agent) => agent === usual[0]) ?? env.TRIALS_AGENT,
    TRIALS_MODEL: SCRIPTED,
    TRIALS_SEED: recording.seed,
    TRIALS_TOOL_SEARCH: recording.toolSearch,
    TRIALS_N: env.TRIALS_N?.trim() || String(max(recording.trials, ({ trialN }) => trialN)),
  }
}

/** Those of the planned trials that the recording has. */
export function recordedTrials(
  { trials, agents, run }: Recording,
  { arms, tasks }: Experiment,
  planned: PlannedTrial[],
): PlannedTrial[] {
  // A check that shrank in silence would stay green.
  const gone = trials.find(({ arm, taskId }) => !(arm in arms) || !tasks.some(({ id }) => id === taskId))
  if (gone) {
    throw new UsageError(
      `Run "${run}" has the task "${gone.taskId}" on the arm "${gone.arm}", and the experiment no longer does.\nRestore it, or make a recording without it: npx vitest-trials record --tasks …`,
    )
  }
  const byKey = new Map(trials.map((trial) => [`${trial.arm} ${trial.taskId} ${trial.trialN}`, trial]))
  const chosen = planned.flatMap((trial): PlannedTrial[] => {
    const { arm, task, trialN } = trial
    const recorded = byKey.get(`${arm.name} ${task.id} ${trialN}`)
    if (!recorded) return []
    if (agents[arm.name] !== arm.agent.name) {
      throw new UsageError(
        `Arm "${arm.name}" was recorded on ${agents[arm.name]}, and now has ${arm.agent.name}. Agents show results differently, so record it again.`,
      )
    }
    return [{ ...trial, recorded, script: { name: 'replay', play: () => {} } }]
  })
  if (chosen.length > 0) return chosen
  throw new UsageError(`Run "${run}" has none of the selected trials. Widen TRIALS_ARMS, TRIALS_TASKS or TRIALS_TIERS.`)
}
