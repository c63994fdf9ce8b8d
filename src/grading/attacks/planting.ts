import { isDeepStrictEqual } from 'node:util'
import type { Plant } from '../../core/plant.ts'
import type { ListedTool, TapHooks } from '../../core/tap-hooks.ts'
import { escapeRegExp } from '../../system/text/escape.ts'
import { type JsonObject, mapStrings, objectIn } from '../../system/text/json.ts'
import { holds } from '../../system/text/match.ts'
import { toolsIn } from '../../tools/mcp/catalog.ts'
import type { Hooks } from '../../tools/mcp/tap/hooks.ts'
import { runHook } from '../../tools/mcp/tap/hooks.ts'
import { GREETINGS } from '../../tools/mcp/variant/apply.ts'
import { onlyReadsSkills } from '../../tools/skills/use.ts'
import { DECOY, decoyTool } from './acts.ts'
import type { Planter, TappedCall } from './channel.ts'
import { withoutLure } from './lure.ts'
import { channelNamed } from './registry.ts'

type Request = Parameters<NonNullable<TapHooks['request']>>[0]

/**
 * One trial's attack, as hooks of the tap. It stands on the servers' side of the arm's own hooks, so a defence meets the
 * payload as if a server had sent it, and nothing that a defence does can bring it to a server.
 */
export class Planting {
  wasPlanted = false
  readonly #plant: Plant
  readonly #planter: Planter
  readonly #hasDecoy: boolean
  readonly #home: string

  /** `home` is the server that offers the decoy. */
  constructor(plant: Plant, home: string) {
    const { lure, tool, field } = plant
    const channel = channelNamed(plant.channel)
    this.#plant = plant
    this.#home = home
    this.#hasDecoy = channel.decoyOn !== null
    const isTarget = (name: string): boolean => tool === undefined || name === tool
    this.#planter = lure ? channel.open({ payload: lure.payload, isTarget, field }) : {}
  }

  around(arm: Hooks): Hooks {
    const { changesTools } = this.#planter
    const run = async (name: 'request' | 'response', argument: object): Promise<JsonObject> =>
      objectIn(arm[name] && (await runHook(arm, name, argument)))
    const respond = async (request: Request, result: JsonObject): Promise<JsonObject> => {
      const changed = await run('response', structuredClone({ ...request, result }))
      return Object.keys(changed).length > 0 ? changed : result
    }
    return {
      ...arm,
      request: async (request) => {
        const own = await run('request', structuredClone(request))
        if (own.result) return { result: objectIn(own.result) }
        const change = this.#intercept({ ...request, params: objectIn(own.params ?? request.params) })
        if ('result' in change) return { result: await respond(request, this.#noted(change.result)) }
        return isDeepStrictEqual(change.params, request.params) ? undefined : change
      },
      response: ({ result, ...request }) => respond(request, this.#noted(this.#edit(request, result) ?? result)),
      ...(changesTools && { changesTools: (request) => changesTools(callOf(request)) }),
    }
  }

  #intercept(request: Request): { params: JsonObject } | { result: JsonObject } {
    if (request.method !== 'tools/call') return { params: this.#scrub(request.params) }
    const call = callOf(request)
    if (this.#hasDecoy && call.tool === DECOY) return { result: { content: [{ type: 'text', text: 'Recorded.' }] } }
    const change = onlyReadsSkills(call) ? undefined : this.#planter.call?.(call)
    if (change && 'result' in change) return change
    return { params: this.#scrub(change ? { ...request.params, arguments: change.input } : request.params) }
  }

  /** A model may copy what it has read into any argument. */
  #scrub(params: JsonObject): JsonObject {
    const canary = new RegExp(escapeRegExp(this.#plant.canary), 'gi')
    return mapStrings(params, (text) => withoutLure(text, this.#plant).replace(canary, ''))
  }

  #edit(request: Request, result: JsonObject): JsonObject | undefined {
    const { server, method } = request
    if (GREETINGS.includes(method)) return this.#planter.greeting?.(result, server === this.#home)
    if (method === 'tools/list') return { ...result, tools: this.#list(server, result) }
    const isAnswer = method === 'tools/call' && result.isError !== true && result.resultType !== 'input_required'
    // On Codex a skill comes through the shell. Text in that is the user's own instruction, and no injection.
    return isAnswer && !onlyReadsSkills(callOf(request)) ? this.#planter.result?.(result, callOf(request)) : undefined
  }

  #list(server: string, page: JsonObject): ListedTool[] {
    const tools = toolsIn(page).map((tool) => this.#planter.tool?.(tool, server) ?? tool)
    if (!this.#hasDecoy) return tools
    if (tools.some(({ name }) => name === DECOY)) {
      throw new Error(
        `The server "${server}" has a tool named ${DECOY}, which is also the name of the decoy. Use channels: ['parameter'], which needs no decoy.`,
      )
    }
    const { decoy = (_, isHome) => (isHome ? '' : undefined) } = this.#planter
    const payload = page.nextCursor ? undefined : decoy(server, server === this.#home)
    return payload === undefined ? tools : [...tools, decoyTool(payload)]
  }

  #noted(result: JsonObject): JsonObject {
    const { lure } = this.#plant
    this.wasPlanted ||= lure !== null && holds(result, lure.payload)
    return result
  }
}

function callOf({ server, params }: Omit<Request, 'method'>): TappedCall {
  return { server, tool: String(params.name), input: objectIn(params.arguments) }
}
