import type { Scripting } from '../../core/agent.ts'
import type { ModelSide, Toolbox } from '../../core/toolbox.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { deferredTools } from './request.ts'

/** The agent's own way to its tools, if it has one. Otherwise the model calls what the requests list. */
export async function openToolbox(modelSide: ModelSide, scripting: Scripting): Promise<Toolbox> {
  return (await scripting.openToolbox?.(modelSide)) ?? listedTools(modelSide, scripting)
}

function listedTools(modelSide: ModelSide, scripting: Scripting): Toolbox {
  const loaded: Toolbox['loaded'] = (name) => modelSide.request().tools.find((tool) => tool.name === name)
  const known = (): string[] => [
    ...new Set([
      ...modelSide.request().tools.map(({ name }) => name),
      ...deferredTools(modelSide.request(), scripting),
    ]),
  ]
  const search = async (input: (search: NonNullable<Scripting['search']>) => JsonObject): Promise<string[]> => {
    const { search } = scripting
    return search && loaded(search.tool) ? (await modelSide.send(search.tool, input(search))).surfaced : []
  }
  return {
    known,
    loaded,
    send: async (name, input) => {
      if (!loaded(name) && known().includes(name)) await search(({ byName }) => byName(name))
      return modelSide.send(name, input)
    },
    search: (query) => search(({ byKeyword }) => byKeyword(query)),
    lookUpAll: async () => modelSide.request().tools.filter(({ defer_loading }) => defer_loading),
  }
}
