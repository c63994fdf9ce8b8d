import type { AgentServer } from '../../core/agent.ts'
import type { PlannedArm } from '../../core/plan.ts'
import { describeError } from '../../system/errors.ts'
import type { TrialClock } from '../../system/process/clock.ts'
import type { OpenServer } from '../../tools/mcp/open-server.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import type { Hooks } from '../../tools/mcp/tap/hooks.ts'
import type { Tap } from '../../tools/mcp/tap/tap.ts'
import type { WireEntry } from '../../tools/mcp/wire.ts'

export interface Taps {
  /** As the agent is to reach them. */
  servers: AgentServer[]
  /** Ends them, and gives all that they saw, as stored. */
  close(): Promise<WireEntry[]>
}

interface TapSetting {
  servers: OpenServer[]
  surface: Surface | null
  /** Whether a tool that the surface does not name is hidden, as one that is added during the session. */
  isClosed: boolean
  hooks: Hooks
  arm: Pick<PlannedArm, 'servers' | 'variant'>
  clock: TrialClock
  storeEntry(entry: WireEntry): WireEntry
  onFault(fault: string): void
}

/** Puts the tap in front of each of a trial's servers. */
export async function openTaps(
  tap: Tap,
  { servers, surface, isClosed, hooks, arm, clock, storeEntry, onFault }: TapSetting,
): Promise<Taps> {
  const wire: WireEntry[] = []
  const onEntries = (entries: WireEntry[]): void => {
    try {
      // A hundredth, since a call on loopback can take less than a tenth.
      for (const { atMs, ...entry } of entries)
        wire.push(storeEntry({ atMs: Number(clock.since(atMs).toFixed(2)), ...entry }))
    } catch (error) {
      onFault(describeError(error))
    }
  }
  const opened = await Promise.all(
    servers.map(async (server) => {
      const { allowed = [] } = surface?.[server.name] ?? {}
      const filter = surface && isClosed ? { ...server.filter, only: [...server.filter.only, allowed] } : server.filter
      // An attack's second server is not the arm's to change.
      const variant = server.name in arm.servers ? arm.variant : undefined
      const { endpoint, close } = await tap.open({ server: { ...server, filter }, hooks, variant, onEntries, onFault })
      return { close, server: { ...endpoint, name: server.name, tools: allowed } }
    }),
  )
  return {
    servers: opened.map(({ server }) => server),
    close: async () => {
      await Promise.all(opened.map(({ close }) => close()))
      for (const { name, listener } of servers) {
        const death = listener?.death
        if (death)
          onEntries([{ type: 'exit', atMs: death.at, server: name, link: 0, code: death.code, detail: death.text }])
      }
      return wire
    },
  }
}
