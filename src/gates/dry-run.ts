import type { Run } from '../run/run.ts'
import type { Session, SessionSetting } from '../trial/session.ts'
import { runSession } from '../trial/session.ts'
import type { OpenArm } from './on-arms.ts'

/** A short TRIALS_TIMEOUT_S is meant for the agent's work, and must not fail the gates. */
const DRY_RUN_S = 90

const unstored = <T>(line: T): T => line

/**
 * Starts the real agent as a trial would, at no cost: against a scripted model that ends at once or, if it cannot play
 * scripts, without its credentials and only up to its start.
 */
export function dryRun(
  run: Run,
  { arm, ...setting }: OpenArm & Pick<SessionSetting, 'surface' | 'canaries'>,
): Promise<Session> {
  return runSession(run, {
    ...setting,
    arm: { ...arm, timeoutS: DRY_RUN_S },
    model: arm.agent.scripted ? { play: () => 'Ready.', masks: [] } : 'none',
    prompt: 'Say that you are ready.',
    taskEnv: {},
    logs: { output: unstored, events: unstored, wire: unstored },
  })
}
