// An MCP server for tests: `node server.js FOLDER [PORT]`. Variables make it differ, leak or die.
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { createServer } from 'node:http'
import { createInterface } from 'node:readline'

const [folder, port] = process.argv.slice(2)
const {
  TOOLS = 'get_order,whoami,dump_env,crash,big',
  DESCRIPTION = 'Gets an order.',
  INSTRUCTIONS,
  TOKEN,
  GIVEN_TOKEN,
} = process.env
if (process.env.DIE_AT_START) {
  console.error('cannot open the database')
  process.exit(3)
}

const text = (value, isError = false) => ({ content: [{ type: 'text', text: value }], isError })
const carts = []
const calls = {
  get_order: () => text(fs.readFileSync(`${folder}/order.json`, 'utf8')),
  whoami: (token) => (!TOKEN || token === TOKEN ? text('tester') : text('Bad credentials', true)),
  dump_env: () => text(JSON.stringify({ env: process.env, args: process.argv })),
  open_cart: () =>
    text(JSON.stringify({ token: carts.at(carts.push(randomUUID().slice(-12)) - 1), cartId: process.pid })),
  read_cart: (_, { token, cartId }) =>
    carts.includes(token) && cartId === process.pid
      ? text(`{"cartId":${cartId},"items":${process.env.ITEMS ?? 2}}`)
      : text('No such cart', true),
  crash: () => process.exit(1),
  big: () => text('filler '.repeat(10_000) + fs.readFileSync(`${folder}/order.json`, 'utf8')),
}

function answer({ id, method, params }, token, client) {
  if (id === undefined) return undefined
  const hidden = client === 'claude-code' ? (process.env.ONLY_FOR_CLAUDE?.split(',') ?? []) : []
  const results = {
    initialize: () => ({
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      serverInfo: { name: 'test-shop', version: '1' },
      instructions: INSTRUCTIONS,
    }),
    'tools/list': () => ({
      tools: [...TOOLS.split(','), ...hidden].filter(Boolean).map((name) => ({
        name,
        description: name === 'get_order' ? DESCRIPTION : `Does ${name}.`,
        inputSchema: { type: 'object' },
        annotations: { readOnlyHint: name === 'whoami' },
      })),
    }),
    'tools/call': () => calls[params.name]?.(token, params.arguments) ?? text('done'),
  }
  const result = results[method]?.()
  return JSON.stringify({
    jsonrpc: '2.0',
    id,
    ...(result ? { result } : { error: { code: -32601, message: 'Unknown method' } }),
  })
}

if (port) {
  createServer(async (request, response) => {
    const token = request.headers.authorization?.replace('Bearer ', '')
    if (TOKEN && token !== TOKEN) return response.writeHead(401).end()
    if (request.method !== 'POST') return response.writeHead(405).end()
    const reply = answer(JSON.parse(Buffer.concat(await request.toArray())), token)
    response.writeHead(reply ? 200 : 202, { 'content-type': 'application/json' }).end(reply)
  }).listen(Number(port), '127.0.0.1')
} else {
  let client
  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line)
    client ??= message.params?.clientInfo?.name
    const reply = answer(message, GIVEN_TOKEN, client)
    if (reply) console.log(reply)
  }
}
