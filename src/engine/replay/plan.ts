import { max } from 'd3-array'
import { AGENT_NAMES } from '../../core/agent.ts'
import { toolSearchSchema } from '../../core/fields.ts'
import type { PlannedTrial } from '../../core/plan.ts'
import type { Recording } from '../../core/recording.ts'
import type { ResolvedExperiment } from '../../core/resolved.ts'
import { SCRIPTED } from '../../core/script.ts'
import type { RunRequest } from '../../core/settings.ts'
import { UsageError } from '../../system/errors.ts'
import { isPlayed } from './compare.ts'

/** The recording's settings, over the user's. Whatever model they name, a replay has none. */
export function replayRequest(
  recording: Recording,
  { name, arms }: ResolvedExperiment,
  request: RunRequest,
): RunRequest {
  if (recording.experiment !== name) {
    throw new UsageError(
      `TRIALS_REPLAY names a run of "${recording.experiment}", and this is "${name}". Choose that one with --project.`,
    )
  }
  const usual = Object.entries(arms).flatMap(([arm, { agent }]) => (agent ? [] : (recording.agents[arm] ?? [])))
  return {
    ...request,
    choices: { ...recording.choices, ...request.choices },
    agent: AGENT_NAMES.find((agent) => agent === usual[0]) ?? request.agent,
    model: SCRIPTED,
    live: false,
    seed: recording.seed,
    toolSearch: toolSearchSchema.parse(recording.toolSearch),
    n: request.n ?? max(recording.trials, ({ trialN }) => trialN),
  }
}

/** Those of the planned trials that the recording has. */
export function recordedTrials(
  { trials, agents, run }: Recording,
  { arms, tasks }: ResolvedExperiment,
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
    const replies = recorded.replies.map((reply) => ({
      ...reply,
      calls: reply.calls.filter((call) => isPlayed(arm.agent, call)),
    }))
    return [{ ...trial, recorded: { ...recorded, replies }, script: { name: 'replay', play: () => {} } }]
  })
  if (chosen.length > 0) return chosen
  throw new UsageError(`Run "${run}" has none of the selected trials. Widen TRIALS_ARMS, TRIALS_TASKS or TRIALS_TIERS.`)
}
