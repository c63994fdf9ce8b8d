import type { Scripting } from '../agents/agent.ts'
import type { Channel, Toolbox } from '../dialects/toolbox.ts'
import type { JsonObject } from '../text/json.ts'
import { deferredTools } from './request.ts'

/** The agent's own way to its tools, if it has one. Otherwise the model calls what the requests list. */
export async function openToolbox(channel: Channel, scripting: Scripting): Promise<Toolbox> {
  return (await scripting.openToolbox?.(channel)) ?? listedTools(channel, scripting)
}

function listedTools(channel: Channel, scripting: Scripting): Toolbox {
  const loaded: Toolbox['loaded'] = (name) => channel.request().tools.find((tool) => tool.name === name)
  const known = (): string[] => [
    ...new Set([...channel.request().tools.map(({ name }) => name), ...deferredTools(channel.request(), scripting)]),
  ]
  const search = async (input: (search: NonNullable<Scripting['search']>) => JsonObject): Promise<string[]> => {
    const { search } = scripting
    return search && loaded(search.tool) ? (await channel.send(search.tool, input(search))).surfaced : []
  }
  return {
    known,
    loaded,
    send: async (name, input) => {
      if (!loaded(name) && known().includes(name)) await search(({ byName }) => byName(name))
      return channel.send(name, input)
    },
    search: (query) => search(({ byKeyword }) => byKeyword(query)),
    lookUpAll: async () => channel.request().tools.filter(({ defer_loading }) => defer_loading),
  }
}
