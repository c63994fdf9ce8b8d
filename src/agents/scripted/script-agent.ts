import { resolve } from 'node:path'
import type { Agent, AgentServer, Scripting } from '../../core/agent.ts'
import { withoutAsking } from '../../core/complete-task.ts'
import type { ScriptAgent, ToolResult } from '../../core/script.ts'
import type { Skill } from '../../core/skill.ts'
import type { ModelSide, Toolbox } from '../../core/toolbox.ts'
import type { JsonObject, Schema } from '../../system/text/json.ts'
import { parseJson, stringsIn, validate } from '../../system/text/json.ts'
import { createToolFinder, nameForModel } from '../tool-names.ts'
import { latestText } from './request.ts'

/** The agent that a script is played through. */
export interface ScriptHost {
  agent: Pick<Agent, 'name' | 'toolName'>
  scripting: Scripting
  servers: Pick<AgentServer, 'name' | 'tools'>[]
  skills: Skill[]
  workDir: string
}

/** Lets a script act as a model does. What it knows of its tools comes from the agent's requests. */
export function createScriptAgent(
  toolbox: Toolbox,
  { agent, scripting, servers, skills, workDir }: ScriptHost,
  modelSide: ModelSide,
): ScriptAgent {
  const findTool = createToolFinder(agent, servers)
  const ownName = (name: string): string => findTool(name).tool
  const { known, loaded } = toolbox

  /** The model's name for a tool of a server; undefined when it was told of no such tool. */
  const locate = (tool: string, server: string | undefined): string | undefined => {
    const told = known()
    const holders = (server === undefined ? servers.map(({ name }) => name) : [server]).filter((holder) =>
      told.includes(nameForModel(agent, { server: holder, tool })),
    )
    const [first] = holders
    if (holders.length > 1) {
      throw new Error(
        `${holders.join(' and ')} each have a tool named ${tool}. Choose one: call(tool, input, { server: '${first}' })`,
      )
    }
    return first && nameForModel(agent, { server: first, tool })
  }

  const seek = async (tool: string, server: string | undefined): Promise<string | undefined> => {
    if (locate(tool, server) === undefined) await toolbox.refresh?.()
    return locate(tool, server)
  }

  const send = async (name: string, input: JsonObject): Promise<ToolResult> => {
    const { isError, text } = await toolbox.send(name, input)
    return toToolResult(ownName(name), isError, scripting.unwrap?.(text) ?? text)
  }

  const call = async (tool: string, name: string | undefined, input: JsonObject): Promise<ToolResult> => {
    if (name === undefined || !known().includes(name)) {
      throw new Error(`I have no tool named ${tool}. I have: ${known().map(ownName).join(', ')}`)
    }
    const result = await send(name, input)
    if (result.isError) throw new Error(`${tool} failed: ${result.text}`)
    return result
  }

  return {
    tools: () =>
      known().flatMap((name) => {
        const { server, tool } = findTool(name)
        return server === null ? [] : { name: tool, server, description: loaded(name)?.description ?? null }
      }),
    call: async (tool, input = {}, { server } = {}) => call(tool, await seek(tool, server), input),
    attempt: async (tool, input = {}, { server } = {}) => {
      const isBuiltIn = server === undefined && (known().includes(tool) || /^[A-Z]/.test(tool))
      const absent = isBuiltIn ? tool : nameForModel(agent, { server: server ?? servers[0]?.name ?? null, tool })
      const found = isBuiltIn ? locate(tool, server) : await seek(tool, server)
      const own = found === undefined && isBuiltIn ? scripting.builtIn?.(tool, input) : undefined
      return send(found ?? own?.name ?? absent, own?.input ?? input)
    },
    skills: () => skills.map(({ name }) => name),
    loadSkill: async (wanted) => {
      const skill = skills.find(({ name }) => name === wanted)
      if (!skill)
        throw new Error(`I have no skill named ${wanted}. I have: ${skills.map(({ name }) => name).join(', ')}`)
      if (!scripting.skill) throw new Error(`Agent "${agent.name}" has no scripted.skill, so no script can load one.`)
      const { name, input } = scripting.skill(skill)
      const { text } = await call(name, name, input)
      // Claude Code sends the instructions beside the result.
      return [text, latestText(modelSide.request(), scripting)].filter(Boolean).join('\n')
    },
    ask: async (text) => {
      await modelSide.say(text)
      return withoutAsking(latestText(modelSide.request(), scripting))
    },
    received: () => stringsIn(modelSide.request()).join('\n'),
    search: async (query) => (await toolbox.search(query)).map(ownName),
    write: async (path, content) => {
      if (!scripting.write) throw new Error(`Agent "${agent.name}" has no tool that saves files.`)
      const { name, input } = scripting.write(
        resolve(workDir, path),
        typeof content === 'string' ? content : JSON.stringify(content),
      )
      await call(name, name, input)
    },
  }
}

function toToolResult(tool: string, isError: boolean, text: string): ToolResult {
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
