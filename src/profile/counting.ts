import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { loadCounter, TOKEN_COUNTING } from '../agents/scripted/scripted.ts'
import type { Block, ModelRequest, ModelTool } from '../core/model-request.ts'
import { describeError, UsageError } from '../system/errors.ts'
import { createFetch } from '../system/network/fetch.ts'
import type { Environment } from '../system/process/environment.ts'
import { excerpt } from '../system/text/format.ts'

export interface Counter {
  /** Profiles that were counted in different ways are never compared. */
  name: string
  isEstimate: boolean
  request(request: ModelRequest): Promise<number>
  tool(tool: ModelTool): Promise<number>
  blocks(blocks: Block[]): Promise<number>
}

export function estimatingCounter(): Counter {
  const count = async (content: unknown): Promise<number> => (await loadCounter())(content)
  return {
    name: TOKEN_COUNTING,
    isEstimate: true,
    tool: count,
    blocks: count,
    request: ({ system, tools, messages }) => count([system, tools, messages.map(({ content }) => content)]),
  }
}

const MOST_TRIES = 6
const PATIENCE_MS = 300_000

/** Every count has a fixed overhead, and one more for having tools at all. So a part is counted beside these, less them. */
const ANCHOR_TOOL: ModelTool = { name: 'anchor', description: 'Does nothing.', input_schema: { type: 'object' } }
const ANCHOR_TEXT: Block = { type: 'text', text: 'Hello.' }

/** Asks Anthropic's counting endpoint, which is free with a key. It sends the definitions and any sample results there. */
export async function providerCounter(env: Environment, model: string): Promise<Counter> {
  const { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: base } = env
  if (!key)
    throw new UsageError('--count provider needs ANTHROPIC_API_KEY. Counting is free. Set it, or leave the option out.')
  const url = `${(base || 'https://api.anthropic.com').replace(/\/+$/, '')}/v1/messages/count_tokens`
  const fetch = createFetch(env)
  const ask = async (
    parts: Pick<ModelRequest, 'tools' | 'messages'> & Partial<ModelRequest>,
    tries = 1,
  ): Promise<number> => {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'x-api-key': key, 'anthropic-version': '2023-06-01', 'content-type': 'application/json' },
      body: JSON.stringify({ ...parts, model }),
      signal: AbortSignal.timeout(PATIENCE_MS),
    }).catch((error) => {
      throw new UsageError(`${new URL(url).origin} could not be asked for a count: ${describeError(error)}`)
    })
    if (response.ok) return z.object({ input_tokens: z.number() }).parse(await response.json()).input_tokens
    const said = excerpt(await response.text(), 300)
    if (response.status !== 429 || tries === MOST_TRIES) {
      throw new UsageError(`The counting endpoint answered HTTP ${response.status}: ${said}`)
    }
    await sleep(1000 * Math.min(60, Number(response.headers.get('retry-after') ?? 10) || 0))
    return ask(parts, tries + 1)
  }
  const beside = (tools: ModelTool[], blocks: Block[]): Promise<number> =>
    ask({ tools: [ANCHOR_TOOL, ...tools], messages: [{ role: 'user', content: [ANCHOR_TEXT, ...blocks] }] })
  const anchors = await beside([], [])
  return {
    name: `Anthropic's counting endpoint, for ${model}`,
    isEstimate: false,
    request: ({ system, tools, messages }) =>
      ask({
        system: system.map(plainBlock),
        tools: [ANCHOR_TOOL, ...tools.map(plainTool)],
        // The CLI has roles of its own for its reminders, which only its beta headers allow.
        messages: [{ role: 'user', content: messages.flatMap(({ content }) => content.map(plainBlock)) }],
      }),
    blocks: async (blocks) => (blocks.length === 0 ? 0 : (await beside([], blocks.map(plainBlock))) - anchors),
    tool: async (tool) => {
      const count = (await beside([plainTool(tool)], [])) - anchors
      if (count > 0) return count
      throw new UsageError(
        `${new URL(url).origin} leaves tools out of its counts, as some gateways do. Leave out --count.`,
      )
    },
  }
}

const plainTool = ({ name, description, input_schema }: ModelTool): ModelTool => ({ name, description, input_schema })
const plainBlock = ({ cache_control: _, ...block }: Block): Block => ({ ...block, type: String(block.type) })
