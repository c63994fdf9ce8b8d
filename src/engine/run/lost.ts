import type { Run } from './run.ts'

/** Why a run can start or watch nothing more; null while it can. */
export function whyLost({ guard, tap, servers }: Pick<Run, 'guard' | 'tap' | 'servers'>): string | null {
  if (servers.lapse) return `${servers.lapse}\nThen run the same command again with TRIALS_RUN set, to resume.`
  const lost = guard.isLost ? 'guard' : tap.isLost ? "tap's" : null
  return (
    lost && `The ${lost} process was ended from outside. Run the same command again with TRIALS_RUN set, to resume.`
  )
}
