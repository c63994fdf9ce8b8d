import type { Client } from '@modelcontextprotocol/client'
import { withOwnNames } from '../../agents/renamed.ts'
import type { PlannedArm } from '../../core/plan.ts'
import { Cleanups } from '../../system/process/cleanups.ts'
import type { Workspace } from '../../system/process/workspace.ts'
import { createWorkspace } from '../../system/process/workspace.ts'
import { describeThrow } from '../../system/thrown-at.ts'
import { withClient } from '../../tools/mcp/client.ts'
import type { OpenServer } from '../../tools/mcp/open-server.ts'
import { serverLabel } from '../../tools/mcp/surface.ts'
import { phaseTimeoutS } from '../run/plan.ts'
import type { Harness } from '../run/run.ts'

/** An arm's servers, opened in a workspace of their own. */
export interface OpenArm {
  arm: PlannedArm
  workspace: Workspace
  servers: OpenServer[]
}

export interface ByArm<T> {
  results: Record<string, T>
  problems: string[]
}

/** Runs `check` on each arm. An arm that throws is a problem, and has no result. */
export async function onArms<T>(
  run: Harness,
  arms: PlannedArm[],
  check: (open: OpenArm) => Promise<T>,
): Promise<ByArm<T>> {
  const checkArm = async (arm: PlannedArm): Promise<[string, T] | string> => {
    const cleanups = new Cleanups(phaseTimeoutS(run))
    try {
      const workspace = createWorkspace(run.guard, run.env, cleanups)
      const servers = await run.servers.open(arm, { workspace, cleanups, trial: null, additions: {} })
      for (const { name, listener } of servers) {
        if (listener?.death)
          throw new Error(`The ${serverLabel(arm.name, name, run.experiment.name)} ${listener.death.text}`)
      }
      return [arm.name, await check({ arm: withOwnNames(arm), workspace, servers })]
    } catch (error) {
      const message = describeThrow(error)
      return message.includes(`"${arm.name}"`) ? message : `Arm "${arm.name}": ${message}`
    } finally {
      await cleanups.run()
    }
  }
  const outcomes = await Promise.all(arms.map(checkArm))
  return {
    results: Object.fromEntries(outcomes.filter((outcome) => typeof outcome !== 'string')),
    problems: outcomes.filter((outcome) => typeof outcome === 'string'),
  }
}

/** Like `onArms`, with a client that is connected to each server in turn. An arm's result is by server. */
export function askServers<T>(
  run: Harness,
  arms: PlannedArm[],
  ask: (client: Client) => Promise<T>,
): Promise<ByArm<Record<string, T>>> {
  const served = arms.filter(({ hasServer }) => hasServer)
  return onArms(run, served, async ({ arm, servers, workspace }) => {
    const { capabilities = {} } = arm.agent
    const answers: Record<string, T> = {}
    for (const server of servers) {
      answers[server.name] = await withClient(run, { server, hooks: arm.tap, workspace, capabilities }, ask).catch(
        (error) => {
          throw servers.length > 1 ? new Error(`Server "${server.name}": ${describeThrow(error)}`) : error
        },
      )
    }
    return answers
  })
}
