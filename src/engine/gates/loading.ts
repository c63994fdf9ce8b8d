import { groups } from 'd3-array'
import { nameForModel } from '../../agents/tool-names.ts'
import { shownName } from '../../core/variant.ts'
import { listSome } from '../../system/text/format.ts'
import type { Catalog } from '../../tools/mcp/catalog.ts'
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
    ...{ server, protocol, instructions, hasResources },
    tools: tools.map(({ name, description, inputSchema }) => ({
      name,
      description: String(description ?? ''),
      inputSchema,
    })),
    dropped: tools.map((tool) => tool.name).filter(isDropped),
  }
}

/** A note for each way in which the model does not get the tools as they were listed. Tools with one cause share a note. */
export function describeLoading(survey: Survey, experimentName: string): string[] {
  const { agent, name: armName } = survey.arm
  const tools = survey.servers.flatMap((surveyed) => {
    const dropped = new Set(catalogOf(survey, surveyed)?.dropped)
    return (surveyed.introduction?.tools ?? []).map((listed) => {
      const ref = { server: surveyed.name, tool: listed.name }
      const caveat = agent.caveat?.({ server: surveyed.name, tool: listed })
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
        caveat && `${agent.name} renames the server "${name}": ${caveat}.`,
        introduction?.isIncomplete &&
          `the catalog of "${name}" is too large for the wire log, so only its names are compared.`,
      ]
    }),
  ]
  return notes.flatMap((note) => (note ? `On arm "${armName}", ${note}` : []))
}
