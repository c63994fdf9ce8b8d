import type { Client } from '@modelcontextprotocol/client'
import { describeThrow } from '../errors/thrown-at.ts'
import { withClient } from '../mcp/client.ts'
import type { OpenServer } from '../mcp/servers.ts'
import { Cleanups } from '../process/cleanups.ts'
import { createWorkspace, type Workspace } from '../process/workspace.ts'
import type { PlannedArm } from '../run/matrix.ts'
import { type Plan, phaseTimeoutS } from '../run/plan.ts'
import type { Rig } from '../trial/rig.ts'

export interface ArmVisit {
  workspace: Workspace
  /** Null on a baseline. */
  server: OpenServer | null
}

/** The arms that at least one selected trial is on. */
export function selectedArms({ arms, trials }: Plan): PlannedArm[] {
  const names = new Set(trials.map(({ arm }) => arm.name))
  return arms.filter(({ name }) => names.has(name))
}

/** Gives `check` each arm's server in a workspace of its own. An arm that throws is a problem, and has no result. */
export async function visitArms<T>(
  rig: Rig,
  arms: PlannedArm[],
  check: (arm: PlannedArm, visit: ArmVisit) => Promise<T>,
): Promise<{ results: Record<string, T>; problems: string[] }> {
  const visit = async (arm: PlannedArm): Promise<[string, T] | string> => {
    const cleanups = new Cleanups(phaseTimeoutS(rig.plan))
    try {
      const workspace = createWorkspace(rig.guard, rig.plan.env, cleanups)
      const place = { workspace, cleanups, trial: null, additions: {} }
      const server = arm.server ? await rig.servers.open(arm.name, arm.server, place) : null
      return [arm.name, await check(arm, { workspace, server })]
    } catch (error) {
      const message = describeThrow(error)
      return message.includes(`"${arm.name}"`) ? message : `Arm "${arm.name}": ${message}`
    } finally {
      await cleanups.run()
    }
  }
  const outcomes = await Promise.all(arms.map(visit))
  return {
    results: Object.fromEntries(outcomes.filter((outcome) => typeof outcome !== 'string')),
    problems: outcomes.filter((outcome) => typeof outcome === 'string'),
  }
}

/** Like `visitArms`, but with a client that is connected to the arm's server. Baselines are passed over. */
export function askServers<T>(
  rig: Rig,
  arms: PlannedArm[],
  ask: (client: Client, arm: PlannedArm) => Promise<T>,
): Promise<{ results: Record<string, T>; problems: string[] }> {
  const served = arms.filter(({ server }) => server)
  return visitArms(rig, served, async (arm, { server, workspace }) => {
    if (!server) throw new Error('It has no server.')
    return withClient(rig.guard, server.endpoint, workspace, (client) => ask(client, arm))
  })
}
