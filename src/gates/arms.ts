import { groups } from 'd3-array'
import { nameForModel } from '../agents/tool-names.ts'
import type { Witnessed } from '../grading/witnesses.ts'
import type { Surface } from '../mcp/surface.ts'
import { toolLabel } from '../mcp/surface.ts'
import type { PlannedArm } from '../run/matrix.ts'
import { selectedArms } from '../run/plan.ts'
import type { Run } from '../run/run.ts'
import { findGiveaways } from './blindness.ts'
import { dryRun } from './dry-run.ts'
import type { Findings } from './gate.ts'
import type { OpenArm } from './on-arms.ts'
import { onArms } from './on-arms.ts'

/** Shows that the real agent reaches its servers through the tap, and loads exactly the expected tools, on each arm. */
export async function checkArms(
  run: Run,
  surfaces: Record<string, Surface>,
): Promise<Findings & { versions: Record<string, string> }> {
  const arms = selectedArms(run)
  const { results, problems } = await onArms(run, arms, async (open) => {
    const { agent, name } = open.arm
    const surface = surfaces[name] ?? {}
    const { witnessed, cutShort } = await dryRun(run, { ...open, surface })
    const { start } = witnessed
    const labels = (kind: 'allowed' | 'denied'): string[] =>
      Object.entries(surface).flatMap(([server, tools]) =>
        tools[kind].map((tool) => toolLabel({ server, tool }, run.experiment.name)),
      )
    const fault = cutShort?.reason ?? findUnasked(open, witnessed)
    return {
      agent: agent.name,
      version: start?.version ?? null,
      loaded: start?.tools?.map((tool) => nameForModel(agent, tool)) ?? null,
      allowed: labels('allowed'),
      denied: labels('denied'),
      fault: fault && (fault.includes(`"${name}"`) ? fault : `Arm "${name}": ${fault}`),
    }
  })
  const found = Object.values(results)
  return {
    problems: [...problems, ...found.flatMap(({ fault }) => fault ?? [])],
    notes: [
      ...arms.flatMap((arm) => describeClashes(arm, surfaces[arm.name] ?? {}, run.experiment.name)),
      ...findGiveaways(run, arms),
    ],
    details: results,
    versions: Object.fromEntries(found.flatMap(({ agent, version }) => (version === null ? [] : [[agent, version]]))),
  }
}

function findUnasked({ arm, servers }: OpenArm, { exchanges }: Witnessed): string | null {
  const unasked = servers.find(
    ({ name }) => !exchanges.some(({ request, method }) => request.server === name && method === 'tools/list'),
  )
  if (!unasked) return null
  return `Agent "${arm.agent.name}" never asked the server "${unasked.name}" for its tools.\nIt must use the command or the url that it is given, and list the tools before it yields "start".`
}

function describeClashes({ name, agent }: PlannedArm, surface: Surface, experimentName: string): string[] {
  const tools = Object.entries(surface).flatMap(([server, { allowed }]) => allowed.map((tool) => ({ server, tool })))
  return groups(tools, (tool) => nameForModel(agent, tool))
    .filter(([, same]) => same.length > 1)
    .map(
      ([shown, same]) =>
        `On arm "${name}", ${same.map((tool) => toolLabel(tool, experimentName)).join(' and ')} all reach the model as ${shown}, so it can call only one of them. Rename the others.`,
    )
}
