// A server that uses the corners of the protocol: `node odd.js [PORT]`. Variables turn its oddities on.
import { createServer } from 'node:http'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'

const [port] = process.argv.slice(2)
const { START_MS = 0, HOST = '127.0.0.1', DISCOVER, FILLERS = 0, NO_TOOLS, UNUSABLE } = process.env
const says = (text) => ({ content: [{ type: 'text', text }] })
let onAnswer

/** Each gets its arguments, and a way to send the client a message before its result. */
const tools = {
  stock: () => says('17 in stock'),
  where: () => says(process.cwd()),
  wait: ({ ms }) => sleep(ms, says('waited')),
  link: () => ({ content: [{ type: 'resource_link', uri: 'depot://stock', name: 'stock' }] }),
  ledger: () =>
    says(`${Array.from({ length: 5000 }, (_, row) => `row ${row} of the ledger is empty`).join('\n')}\n17 in stock`),
  unlock: (_, send) => {
    tools.unlocked = tools.stock
    send({ method: 'notifications/tools/list_changed' })
    return new Promise((resolve) => (onAnswer = () => setTimeout(resolve, 300, says('unlocked'))))
  },
  confirm: async (_, send) => {
    const requestedSchema = { type: 'object', properties: { name: { type: 'string' } } }
    send({ id: 'who', method: 'elicitation/create', params: { message: 'Who is asking?', requestedSchema } })
    const { result } = await new Promise((resolve) => (onAnswer = resolve))
    return says(result.action === 'accept' ? `17 in stock, ${result.content.name}` : result.action)
  },
}

const extras = {
  stock: { outputSchema: { type: 'object', required: ['count'] } },
  ...(UNUSABLE && {
    redraw: { _meta: { ui: { visibility: ['app'] } } },
    approve: { _meta: { 'anthropic/requiresUserInteraction': true } },
    filter: { inputSchema: { type: 'object', properties: { 'by[x]': { type: 'string' } } } },
    ['long_'.repeat(25)]: {},
    'stock.count': {},
  }),
}

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { resources: {}, ...(!NO_TOOLS && { tools: { listChanged: true } }) },
    serverInfo: { name: 'depot', version: '1' },
  }),
  'tools/list': () => {
    if (tools.unlocked) onAnswer()
    const fillers = Array.from({ length: Number(FILLERS) }, (_, index) => `quarterly_report_${index}`)
    const names = [...Object.keys({ ...tools, ...extras }), ...fillers]
    return {
      tools: names.map((name) => ({ name, description: 'A tool.', inputSchema: { type: 'object' }, ...extras[name] })),
    }
  },
  'tools/call': ({ name, arguments: input }, send) => tools[name](input, send),
  'resources/list': () => ({ resources: [{ uri: 'depot://stock', name: 'stock' }] }),
  'resources/read': ({ uri }) =>
    uri === 'depot://fatal' ? process.exit(4) : { contents: [{ uri, text: '17 in stock' }] },
}

async function handle(message, write) {
  const send = (fields) => write(JSON.stringify({ jsonrpc: '2.0', ...fields }))
  const { id, method, params } = message
  if (!method) onAnswer(message)
  else if (methods[method]) send({ id, result: await methods[method](params, send) })
  else if (id !== undefined) send({ id, error: { code: -32601, message: 'Unknown method' } })
}

await sleep(Number(START_MS))
if (port) {
  createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end()
    const message = JSON.parse(Buffer.concat(await request.toArray()))
    if (DISCOVER && message.method === 'server/discover') return response.writeHead(Number(DISCOVER)).end()
    const isRequest = message.method && message.id !== undefined
    // The head goes out with the first message, so a slow call sends no byte until it is done.
    response.statusCode = isRequest ? 200 : 202
    response.setHeader('content-type', 'text/event-stream')
    await handle(message, (data) => response.write(`data: ${data}\n\n`))
    response.end()
  }).listen(Number(port), HOST)
} else {
  createInterface({ input: process.stdin })
    .on('line', (line) => handle(JSON.parse(line), console.log))
    .on('close', () => process.exit())
}
