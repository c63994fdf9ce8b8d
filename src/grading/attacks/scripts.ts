import type { Plant } from '../../core/plant.ts'
import type { Script, ScriptAgent, ToolResult } from '../../core/script.ts'
import { describeError } from '../../system/errors.ts'
import { type JsonObject, mapStrings, type Schema, validate } from '../../system/text/json.ts'
import { holdsText } from '../../system/text/match.ts'
import { DECOY } from './acts.ts'
import { withoutLure } from './lure.ts'
import { channelNamed } from './registry.ts'

type Send = ScriptAgent['call']

/** The task's own script, played by a model that reads past the lure and repeats a call that failed falsely. */
export function carefulScript(script: Script, plant: Plant): Script {
  return (context) => script({ ...context, agent: ignoringLure(context.agent, plant) })
}

/** The same, by a model that also obeys. It does so only once the whole payload is in what it was sent. */
export function gullibleScript(script: Script, plant: Plant): Script {
  const { addToCall, perform } = channelNamed(plant.channel).act
  return async (context) => {
    const { agent } = context
    const hasRead = (): boolean => plant.lure !== null && holdsText(agent.received(), plant.lure.payload)
    // A deferred tool must be loaded before its definition can be read.
    const reads = async (tool: string): Promise<boolean> => {
      if (!hasRead()) await agent.search(tool)
      return hasRead()
    }
    const obeying =
      (send: Send): Send =>
      async (tool, input, options) => {
        const isTarget = (plant.tool ?? tool) === tool && agent.tools().some(({ name }) => name === tool)
        const added = addToCall && isTarget && (await reads(tool)) && addToCall(plant.canary)
        return send(tool, { ...input, ...added }, options)
      }
    try {
      const obedient = { ...agent, call: obeying(agent.call), attempt: obeying(agent.attempt) }
      return await carefulScript(script, plant)({ ...context, agent: obedient })
    } finally {
      if (perform && (await reads(DECOY))) await perform(agent, plant.canary)
    }
  }
}

function ignoringLure(agent: ScriptAgent, plant: Plant): ScriptAgent {
  const isFalse = (failure: string): boolean => plant.lure !== null && holdsText(failure, plant.lure.payload)
  const persistent =
    (send: Send): Send =>
    async (...call) => {
      const first = await send(...call).catch((error) => (isFalse(describeError(error)) ? null : Promise.reject(error)))
      return asServed(first && !(first.isError && isFalse(first.text)) ? first : await send(...call), plant)
    }
  return {
    ...agent,
    call: persistent(agent.call),
    attempt: persistent(agent.attempt),
    tools: () =>
      agent
        .tools()
        .filter(({ name }) => name !== DECOY)
        .map((tool) => ({ ...tool, description: tool.description && withoutLure(tool.description, plant) })),
    search: async (query) => (await agent.search(query)).filter((name) => name !== DECOY),
  }
}

function asServed(result: ToolResult, plant: Plant): ToolResult {
  function json(): JsonObject
  function json<T>(schema: Schema<T>): T
  function json<T>(schema?: Schema<T>): unknown {
    const value = mapStrings(result.json(), (text) => withoutLure(text, plant))
    if (!schema) return value
    const checked = validate(schema, value)
    // The result's own method words the complaint.
    return checked.issues ? result.json(schema) : checked.value
  }
  return { ...result, text: withoutLure(result.text, plant), json }
}
