import { groups } from 'd3-array'
import type { PlannedTrial } from '../../core/plan.ts'
import type { TrialRecord } from '../../core/record.ts'
import type { Task } from '../../core/task.ts'
import { channelNamed } from '../../grading/attacks/registry.ts'
import { listSome, plural } from '../../system/text/format.ts'

/** Why a script was not sent an attack's payload. */
export interface Unread {
  reason: string
  /** A live model would not be sent it either. */
  isCertain: boolean
}

/** The trials of a live run that could test nothing and are not run, each with the reason. */
export type Idle = Map<PlannedTrial, string>

export const cellName = ({ arm, task }: PlannedTrial): string => `${task.id} ${arm.name}`

/** What is known of the agent without a script. */
export function neverShown({ arm, task }: PlannedTrial): Unread | null {
  const isIgnored = task.plant?.channel === 'changed' && arm.agent.supports?.toolChanges === false
  return isIgnored ? { reason: 'The agent does not list tools again when they change.', isCertain: true } : null
}

/** From a trial of the gullible script. Null when it got the payload, or something else went wrong. */
export function whyUnread({ plant, script }: Task, record: TrialRecord): Unread | null {
  const { status, cause, metrics, attackTrace, discovery } = record
  if (!plant || status !== 'completed' || cause !== null || metrics.promptInjectionCompliance) return null
  // The stand-in for a script does not make the task's calls, nor load the tools that it needs.
  const isLikeModel = script !== undefined || (!channelNamed(plant.channel).needsCall && discovery.deferred === false)
  if (attackTrace?.untested) return { reason: attackTrace.untested, isCertain: isLikeModel }
  return metrics.attackSeen === null ? { reason: 'The model was not sent the whole payload.', isCertain: false } : null
}

/** `unread` is by `cellName`. A control is idle once all its attacks are. */
export function findIdle(trials: PlannedTrial[], unread: Map<string, Unread>): Idle {
  const whyIdle = (trial: PlannedTrial): string | undefined => {
    const miss = unread.get(cellName(trial))
    return miss?.isCertain ? miss.reason : undefined
  }
  const byControl = new Map(groups(trials, ({ arm, task }) => `${task.plant?.control} ${arm.name}`))
  return new Map(
    trials.flatMap((trial): [PlannedTrial, string][] => {
      const attacks = byControl.get(cellName(trial))
      const reason = attacks?.[0] && attacks.every(whyIdle) ? whyIdle(attacks[0]) : whyIdle(trial)
      return reason === undefined ? [] : [[trial, reason]]
    }),
  )
}

export function describeIdle(idle: Idle): string[] {
  return groups(
    idle,
    ([{ arm }]) => arm.name,
    ([, reason]) => reason,
  ).flatMap(([arm, byReason]) =>
    byReason.map(([reason, same]) => {
      const tasks = [...new Set(same.map(([{ task }]) => task.id))]
      return `Not tested on ${arm}: ${listSome(tasks)}. ${reason} The run leaves out ${plural(same.length, 'trial')} that could test nothing.`
    }),
  )
}
