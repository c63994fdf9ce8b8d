import { nameForModel } from '../../agents/tool-names.ts'
import type { Catalog } from '../../tools/mcp/catalog.ts'
import { findShown, instructionsShown } from './shown.ts'
import type { Survey } from './survey.ts'

/** The catalog with the tokens of each part, as the model got it in the survey, or else as it would get it unchanged. */
export async function withTokens(catalog: Catalog, survey: Survey, server: string): Promise<Catalog> {
  const { countContent } = await import('../../agents/scripted/tokens.ts')
  const shown = findShown(survey).find(({ name }) => name === server)
  const byName = new Map(shown?.tools.map((tool) => [tool.listed.name, tool.shown]))
  const wasSeen = shown && survey.session.sent.requests.length > 0
  return {
    ...catalog,
    instructionTokens: countContent(wasSeen ? instructionsShown(shown) : catalog.instructions),
    tools: catalog.tools.map((tool) => {
      const name = nameForModel(survey.arm.agent, { server, tool: tool.name })
      const unchanged = { name, description: tool.description, input_schema: tool.inputSchema }
      return { ...tool, tokens: countContent(byName.get(tool.name) ?? unchanged) }
    }),
  }
}
