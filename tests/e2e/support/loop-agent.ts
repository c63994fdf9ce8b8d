import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { defineAgent } from 'vitest-trials'

/** A whole agent: a loop over the Messages API, with the MCP SDK's client. */
export const loop = defineAgent({
  name: 'loop',
  secrets: ['LOOP_KEY'],
  supports: { systemPrompt: true },
  scripted: { api: 'anthropic-messages' },
  check: () => ({ version: '1.2.3' }),

  async *run({ prompt, systemPrompt, servers, workDir, model, env, signal }) {
    const tools = new Map()
    for (const server of servers) {
      const client = new Client({ name: 'loop', version: '1' })
      signal.addEventListener('abort', () => client.close())
      await client.connect(
        server.transport === 'stdio'
          ? new StdioClientTransport({ ...server, cwd: workDir })
          : new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers: server.headers } }),
      )
      for (const tool of (await client.listTools()).tools) {
        tools.set(`${server.name}__${tool.name}`, { client, server: server.name, tool })
      }
    }
    yield { type: 'start', passesOn: { instructions: 0, descriptions: 1e6 } }

    const { url, key } = model.scripted ?? { url: env.LOOP_URL, key: env.LOOP_KEY }
    const offered = [...tools].map(([name, { tool }]) => ({ name, description: tool.description }))
    const messages = [{ role: 'user', content: prompt }]
    const usage = { inputTokens: 0, outputTokens: 0, cachedInputTokens: 0, cacheCreationInputTokens: 0 }
    for (;;) {
      const body = JSON.stringify({ model: model.name, system: systemPrompt ?? '', tools: offered, messages })
      const response = await fetch(`${url}/v1/messages`, {
        method: 'POST',
        headers: { 'x-api-key': key },
        body,
        signal,
      })
      if (!response.ok) return yield { type: 'end', outcome: 'api-failed', text: `HTTP ${response.status}` }
      const reply = await response.json()
      usage.inputTokens += reply.usage.input_tokens
      usage.outputTokens += reply.usage.output_tokens
      yield { type: 'reply' }
      const [{ type, text: said, id, name, input }] = reply.content
      if (type === 'text') {
        yield { type: 'message', text: said }
        return yield { type: 'end', outcome: 'finished', usage }
      }
      const { client, server, tool } = tools.get(name)
      yield { type: 'call', id, server, tool: tool.name, input }
      const { content, isError } = await client.callTool({ name: tool.name, arguments: input })
      yield { type: 'result', id, text: content[0].text, isError }
      const result = { type: 'tool_result', tool_use_id: id, content, is_error: isError }
      messages.push({ role: 'assistant', content: reply.content }, { role: 'user', content: [result] })
    }
  },
})
