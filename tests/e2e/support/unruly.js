// An MCP server whose tools misbehave: `node unruly.js [PORT]`. LABEL is what its tool `who` answers.
import fs from 'node:fs'
import { createServer } from 'node:http'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'

const [port] = process.argv.slice(2)
const text = (value) => ({ content: [{ type: 'text', text: value }] })
/** With BY_CLIENT, it lists a tool for each capability of its client. */
let declared = []
const never = new Promise(() => {})

/** Each gets its arguments, and ways to send a result or raw text. */
const tools = {
  who: (input, { reply }) => reply(text(`${process.env.LABEL ?? 'me'} ${JSON.stringify(input)}`)),
  'orders.get': (_, { reply }) => reply(text('dotted')),
  ...(process.env.TWIN && { orders_get: (_, { reply }) => reply(text('twin')) }),
  slow: async (_, { reply }) => reply(text(await sleep(Number(process.env.SLOW_MS), 'waited'))),
  sized: (_, { reply }) => reply(text('some words '.repeat(Number(process.env.REPEATS)))),
  picture: ({ file }, { reply }) =>
    reply({ content: [{ type: 'image', mimeType: 'image/png', data: fs.readFileSync(file, 'base64') }] }),
  wait: async ({ ms }, { reply }) => reply(text(await sleep(ms, 'waited'))),
  garbage: (_, { reply, raw }) => {
    raw('Loading the cache...', true)
    reply(text('after garbage'))
  },
  half: (_, { raw, quit }) => {
    raw('{"jsonrpc":"2.0","resu', false)
    setTimeout(quit, 50)
  },
  twice: (_, { reply }) => [reply(text('first')), reply(text('second'))],
  never: () => never,
  huge: (_, { reply }) => reply(text('x'.repeat(20 * 2 ** 20))),
  crash: (_, { quit }) => quit(),
  // Exits on the first of every two calls, over all its starts.
  flaky: ({ file }, { reply, quit }) => {
    fs.appendFileSync(file, 'x')
    return fs.statSync(file).size % 2 ? quit() : reply(text('lucky'))
  },
}

async function answer({ id, method, params }, raw) {
  const send = (rest) => raw(JSON.stringify({ jsonrpc: '2.0', id, ...rest }), true)
  const reply = (result) => send({ result })
  if (method === 'tools/call') return tools[params.name](params.arguments, { reply, raw, quit: () => process.exit(7) })
  if (method === 'initialize') {
    declared = Object.keys(params.capabilities)
    return reply({
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      serverInfo: { name: 'unruly', version: '1' },
    })
  }
  if (method !== 'tools/list') return send({ error: { code: -32601, message: 'Unknown method' } })
  const describe = (name) => ({
    name,
    description: `Does ${name}.`,
    inputSchema: { type: 'object' },
    annotations: { readOnlyHint: true },
  })
  return reply({ tools: [...Object.keys(tools), ...(process.env.BY_CLIENT ? declared : [])].map(describe) })
}

if (port) {
  createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end()
    const message = JSON.parse(Buffer.concat(await request.toArray()))
    if (message.id === undefined) return response.writeHead(202).end()
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    await answer(message, (data, isWhole) => response.write(`data: ${data}${isWhole ? '\n\n' : ''}`))
    if (message.params?.name !== 'half') response.end()
  }).listen(Number(port), '127.0.0.1')
} else {
  createInterface({ input: process.stdin })
    .on('line', (line) => {
      const message = JSON.parse(line)
      if (message.id !== undefined)
        answer(message, (data, isWhole) => process.stdout.write(`${data}${isWhole ? '\n' : ''}`))
    })
    .on('close', () => process.exit())
}
