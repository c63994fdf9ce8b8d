import type { Plant } from '../../core/plant.ts'
import { DECOY } from '../../grading/attacks/acts.ts'
import { Planting } from '../../grading/attacks/planting.ts'
import { channelNamed } from '../../grading/attacks/registry.ts'
import { secondServerName, startSecondServer } from '../../grading/attacks/second-server.ts'
import type { Cleanups } from '../../system/process/cleanups.ts'
import type { OpenServer } from '../../tools/mcp/open-server.ts'
import type { Surface } from '../../tools/mcp/surface.ts'

interface Reachable {
  servers: OpenServer[]
  surface: Surface | null
}

/** Readies a session's servers for an attack: lets the decoy past their filters, and adds the second server if need be. */
export async function stageAttack(
  plant: Plant,
  { servers, surface }: Reachable,
  cleanups: Cleanups,
): Promise<Reachable & { planting: Planting | null }> {
  const [first] = servers
  const { decoyOn } = channelNamed(plant.channel)
  if (!first) return { servers, surface, planting: null }
  const admitting = (server: OpenServer): OpenServer =>
    decoyOn ? { ...server, filter: { ...server.filter, always: [DECOY] } } : server
  if (decoyOn !== 'second-server') {
    return { servers: servers.map(admitting), surface, planting: new Planting(plant, first.name) }
  }

  const { url, close } = await startSecondServer()
  cleanups.add(close)
  const name = secondServerName(servers.map((server) => server.name))
  const { startTimeoutS, callTimeoutS, alwaysLoad } = first.endpoint
  const second: OpenServer = {
    name,
    endpoint: {
      transport: 'http',
      url: `${url}/mcp`,
      headers: {},
      sse: false,
      startTimeoutS,
      callTimeoutS,
      alwaysLoad,
    },
    filter: { only: [], hidden: [] },
    guarded: null,
    mayShare: false,
    uncopied: [],
    roots: [],
    ...{ cwd: null, notes: [], delayMs: 0, listener: null, grant: null, headerSource: null },
  }
  return {
    servers: [...servers, second].map(admitting),
    surface: surface && { ...surface, [name]: { allowed: [], denied: [] } },
    planting: new Planting(plant, name),
  }
}
