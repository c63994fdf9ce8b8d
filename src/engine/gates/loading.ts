import { groups } from 'd3-array'
import { nameForModel } from '../../agents/tool-names.ts'
import type { ListedTool } from '../../core/tap-hooks.ts'
import { shownName } from '../../core/variant.ts'
import { isProbe, ownExits } from '../../grading/incidents.ts'
import { listSome, oneLine } from '../../system/text/format.ts'
import type { Catalog } from '../../tools/mcp/catalog.ts'
import { blameList, findToolFault } from '../../tools/mcp/schema-faults.ts'
import { toolLabel } from '../../tools/mcp/surface.ts'
import type { Survey, SurveyedServer } from './survey.ts'

// What an agent made of the tools that its servers listed.

/** Null for a server that it did not reach. */
export function catalogOf({ arm, session }: Survey, { name, introduction }: SurveyedServer): Catalog | null {
  if (!introduction) return null
  const { server, protocol, instructions, hasResources, isIncomplete } = introduction
  const loaded = session.witnessed.start?.tools?.filter((tool) => tool.server === name)
  const listed = isIncomplete && loaded ? loaded.map(({ tool }) => ({ name: tool })) : introduction.tools
  const tools = listed.map((tool) => ({ description: '', inputSchema: undefined, ...tool }))
  const names = new Set(loaded?.map((tool) => tool.name ?? nameForModel(arm.agent, tool)))
  const isDropped = (tool: string): boolean => !!loaded && !names.has(nameForModel(arm.agent, { server: name, tool }))
  return {
    server,
    protocol,
    instructions,
    hasResources,
    tools: tools.map(({ name, description, inputSchema }) => ({
      name,
      description: String(description ?? ''),
      inputSchema,
    })),
    dropped: tools.map((tool) => tool.name).filter(isDropped),
  }
}

/** For the tools of one server that an agent dropped: the keyword at fault, if one is known to be. */
export function explainDrops(
  tools: ListedTool[],
  isDropped: (tool: ListedTool) => boolean,
): (tool: ListedTool) => string | undefined {
  const spoiler = tools.length > 1 && tools.every(isDropped) ? blameList(tools) : undefined
  return (tool) => (spoiler ? `the whole list is refused, and ${spoiler}` : findToolFault(tool))
}

export const RESTARTED =
  'exited on server/discover, so the agent had to start it again. Answer an unknown method with error -32601.'

export function wasRestarted({ session: { witnessed } }: Survey, server: string): boolean {
  return ownExits(witnessed).some((exit) => exit.server === server && isProbe(exit, witnessed))
}

/** A note for each way in which the model does not get the tools as they were listed. Tools with one cause share a note. */
export function describeLoading(survey: Survey, experimentName: string): string[] {
  const { agent, name: armName } = survey.arm
  const tools = survey.servers.flatMap((surveyed) => {
    const dropped = new Set(catalogOf(survey, surveyed)?.dropped)
    const all = surveyed.introduction?.tools ?? []
    const explain = explainDrops(all, ({ name }) => dropped.has(name))
    return all.map((listed) => {
      const ref = { server: surveyed.name, tool: listed.name }
      const caveat =
        agent.caveat?.({ server: surveyed.name, tool: listed }) ??
        (dropped.has(listed.name) ? explain(listed) : undefined)
      const [label, shown] = [toolLabel(ref, experimentName), nameForModel(agent, ref)]
      return {
        label,
        shown,
        caveat,
        isDropped: dropped.has(listed.name),
        isRenamed: !shown.endsWith(shownName(survey.arm.variant, listed.name)),
      }
    })
  })
  const labels = (some: typeof tools): string => listSome(some.map(({ label }) => label))
  const [dropped, loaded] = [tools.filter((tool) => tool.isDropped), tools.filter((tool) => !tool.isDropped)]
  const renamed = loaded.filter(({ isRenamed }) => isRenamed)
  const notes = [
    ...groups(dropped, ({ caveat }) => caveat).map(
      ([caveat = 'it gives no reason, so check the name and the schema', same]) =>
        `${agent.name} does not show the model ${labels(same)}: ${caveat}.`,
    ),
    ...groups(loaded, ({ caveat }) => caveat).map(
      ([caveat, same]) => caveat && `${agent.name} can never call ${labels(same)}: ${caveat}.`,
    ),
    renamed.length > 0 &&
      `${agent.name} renames ${listSome(renamed.map(({ label, shown }) => `${label} to ${shown}`))}.`,
    ...groups(loaded, ({ shown }) => shown).map(
      ([shown, same]) =>
        same.length > 1 &&
        `${same.map(({ label }) => label).join(' and ')} all reach the model as ${shown}, so it can call only one of them. Rename the others.`,
    ),
    ...survey.servers.flatMap(({ name, introduction }) => {
      const caveat = agent.caveat?.({ server: name })
      return [
        wasRestarted(survey, name) && `the server "${name}" ${RESTARTED}`,
        caveat && `${agent.name} renames the server "${name}": ${caveat}.`,
        introduction?.isIncomplete &&
          `the catalog of "${name}" is too large for the wire log, so only its names are compared.`,
      ]
    }),
  ]
  return notes.flatMap((note) => (note ? oneLine(`On arm "${armName}", ${note}`) : []))
}
