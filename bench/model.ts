import { json } from 'node:stream/consumers'
import { anthropicMessages } from '../src/agents/dialects/anthropic.ts'
import type { ModelRequest } from '../src/core/model-request.ts'
import { listenOnLoopback } from '../src/system/process/loopback.ts'
import type { Variables } from './project.ts'

type Blocks = Parameters<typeof anthropicMessages.writeReply>[0]['blocks']

/** A loopback model in Anthropic's dialect, and the variables that lead Claude Code to it. */
export async function startModel(
  answer: (request: ModelRequest) => Promise<Blocks>,
): Promise<{ env: Variables; close(): Promise<void> }> {
  let turn = 0
  const { url, close } = await listenOnLoopback(async (incoming, outgoing) => {
    const body = await json(incoming).catch(() => null)
    if (!body || incoming.url?.includes('count_tokens')) return void outgoing.writeHead(404).end()
    const request = anthropicMessages.readRequest(body, '')
    const blocks = await answer(request)
    const reply = anthropicMessages.writeReply({ blocks, request, turn: ++turn, inputTokens: 1, outputTokens: 1 })
    outgoing.setHeader('content-type', 'text/event-stream').end(String(reply))
  })
  return { env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'dummy-key-for-loopback' }, close }
}

/** For bare-cli.sh. */
export const serving = (args: string[]): Variables => ({
  MCP_CONFIG: JSON.stringify({ mcpServers: { server: { command: 'node', args } } }),
})
