import type { StoredArm } from '../store/read/plan.ts'

export type Warmth = 'fresh' | 'warm' | 'mixed'

const STARTS: Record<Warmth | 'unknown', string> = {
  fresh: 'started a fresh server for each trial',
  warm: 'used a warm server',
  mixed: 'used both fresh and warm servers',
  unknown: 'may have used a warm server',
}

/** Where the servers are not listed, one on stdio is still known to have been started for its trial. */
export function warmthOf({ servers, transport }: StoredArm): Warmth | null {
  if (servers.length === 0) return transport === 'stdio' ? 'fresh' : null
  const warm = servers.filter(({ isWarm }) => isWarm).length
  return warm === 0 ? 'fresh' : warm === servers.length ? 'warm' : 'mixed'
}

/** What to say beside the times of two arms whose servers were not equally cold. */
export function warmthCaveat(arms: StoredArm[], pair: { a: string; b: string }): string | null {
  const [a, b] = [pair.a, pair.b].map((name) => arms.find((arm) => arm.name === name))
  if (!a?.hasServer || !b?.hasServer || warmthOf(a) === warmthOf(b)) return null
  const start = (arm: StoredArm): string => `${arm.name} ${STARTS[warmthOf(arm) ?? 'unknown']}`
  const is = warmthOf(a) && warmthOf(b) ? 'is not' : 'may not be'
  const whose = a.transport === b.transport ? "the servers' own" : "the transport's alone"
  return `${start(a)} and ${start(b)}, so a difference in time ${is} ${whose}.`
}

/** An agent starts a stdio server itself, after the trial's clock has begun. An HTTP server is up by then. */
export function whyUnlikeClocks(arms: StoredArm[], names: string[]): string | undefined {
  const known = arms.filter(({ name, transport }) => names.includes(name) && transport !== null)
  const covering = known.filter(({ transport }) => transport !== 'http')
  if (known.length < 2 || covering.length !== 1) return undefined
  return `Only the clock of ${covering[0]?.name} covers its server's start. Compare workMs, the time from when the agent is ready.`
}
