import { resolve } from 'node:path'
import { fullToolName, isServerTool, shortToolName, TOOL_SEARCH } from '../agents/claude-code/tool-names.ts'
import type { ScriptAgent, ToolResult } from '../definition/script.ts'
import { type JsonObject, parseJson, type Schema, validate } from '../text/json.ts'
import type { Channel } from './conversation.ts'
import { deferredTools, type ReceivedResult } from './request.ts'

/** Gives a script the means of a model. All that it knows comes from the CLI's requests. */
export function createScriptAgent(channel: Channel, serverName: string, workDir: string): ScriptAgent {
  const loaded = (name: string): { description?: string | undefined } | undefined =>
    channel.request().tools.find((tool) => tool.name === name)
  const known = (): string[] => [
    ...new Set([...channel.request().tools.map(({ name }) => name), ...deferredTools(channel.request())]),
  ]

  const search = async (query: string): Promise<string[]> =>
    loaded(TOOL_SEARCH) ? (await channel.send(TOOL_SEARCH, { query })).surfaced.map(shortToolName) : []

  const send = async (name: string, input: JsonObject): Promise<ToolResult> => {
    if (!loaded(name) && known().includes(name)) await search(`select:${name}`)
    return toToolResult(shortToolName(name), await channel.send(name, input))
  }

  const call = async (name: string, input: JsonObject): Promise<ToolResult> => {
    if (!known().includes(name)) {
      throw new Error(`I have no tool named ${shortToolName(name)}. I have: ${known().map(shortToolName).join(', ')}`)
    }
    const result = await send(name, input)
    if (result.isError) throw new Error(`${shortToolName(name)} failed: ${result.text}`)
    return result
  }

  return {
    tools: () =>
      known()
        .filter(isServerTool)
        .map((name) => ({ name: shortToolName(name), description: loaded(name)?.description ?? null })),
    call: (tool, input = {}) => call(fullToolName(serverName, tool), input),
    attempt: (tool, input = {}) => {
      const name = fullToolName(serverName, tool)
      const isBuiltIn = !known().includes(name) && /^[A-Z]/.test(tool)
      return send(isBuiltIn ? tool : name, input)
    },
    search,
    write: async (path, content) => {
      const text = typeof content === 'string' ? content : JSON.stringify(content)
      await call('Write', { file_path: resolve(workDir, path), content: text })
    },
  }
}

function toToolResult(tool: string, { isError, text }: ReceivedResult): ToolResult {
  function json(): JsonObject
  function json<T>(schema: Schema<T>): T
  function json<T>(schema?: Schema<T>): unknown {
    const value = parseJson(text)
    if (value === undefined) throw new Error(`${tool} did not return JSON: ${text}`)
    if (!schema) return value
    const result = validate(schema, value)
    if (result.issues) throw new Error(`${tool} returned another shape (${result.issues[0]?.message}): ${text}`)
    return result.value
  }
  return { isError, text, json }
}
