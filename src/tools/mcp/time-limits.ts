import type { TimeLimits } from '../../core/endpoint.ts'
import type { Settings } from '../../core/settings.ts'

/** No trial lasts longer than a day, so by default only its own limit ends a call. */
const DEFAULTS: TimeLimits = { startTimeoutS: 60, callTimeoutS: 86_400 }

/** A server's limits: the run's settings, else its own, else those that the user has set for their agent. */
export function chooseTimeLimits(
  settings: Pick<Settings, keyof TimeLimits>,
  server: Partial<TimeLimits>,
  agent: Partial<TimeLimits> = {},
): TimeLimits {
  const choose = (limit: keyof TimeLimits): number =>
    settings[limit] ?? server[limit] ?? agent[limit] ?? DEFAULTS[limit]
  return { startTimeoutS: choose('startTimeoutS'), callTimeoutS: choose('callTimeoutS') }
}

export const RAISE_START_LIMIT = 'To give it longer, set its startTimeoutS or TRIALS_START_TIMEOUT_S.'
