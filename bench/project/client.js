// An MCP client in a process of its own, as an agent is. It times each endpoint that its parent sends it.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { median } from 'd3-array'

const CALLS = 60

process.on('message', async (/** @type {{ url?: string, command: string }} */ endpoint) => {
  const client = new Client({ name: 'bench', version: '1' })
  const startedAt = performance.now()
  await client.connect(
    endpoint.url ? new StreamableHTTPClientTransport(new URL(endpoint.url)) : new StdioClientTransport(endpoint),
  )
  await client.listTools()
  const startMs = performance.now() - startedAt
  const calls = []
  for (let call = 0; call < CALLS; call++) {
    const sentAt = performance.now()
    await client.callTool({ name: 'wait', arguments: { ms: 0 } })
    calls.push(performance.now() - sentAt)
  }
  await client.close()
  process.send?.({ startMs, callMs: median(calls) })
})
