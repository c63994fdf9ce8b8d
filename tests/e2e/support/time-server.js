#!/usr/bin/env node
// Stands in for mcp-server-time, which the manual's examples start with uvx.
const tools = ['get_current_time', 'convert_time'].map((name) => ({ name, inputSchema: { type: 'object' } }))
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'time', version: '1' },
  }),
  'tools/list': () => ({ tools }),
  'tools/call': ({ arguments: { time, target_timezone: timeZone } }) => ({
    content: [{ type: 'text', text: new Date(`2026-01-01T${time}Z`).toLocaleTimeString('en-GB', { timeZone }) }],
  }),
}

import('node:readline').then(async ({ createInterface }) => {
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line)
    const outcome = methods[method]
      ? { result: methods[method](params) }
      : { error: { code: -32601, message: 'Unknown' } }
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }))
  }
})
