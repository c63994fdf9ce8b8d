// A server with no dependencies, which keeps notes in notes.json or in the file that NOTES names.
//   node notes-depot.js [FAULT,…] [PORT]
import fs from 'node:fs'
import { createServer } from 'node:http'
import { createInterface } from 'node:readline'

const [faults = '', port] = process.argv.slice(2)
const has = (fault) => faults.split(',').includes(fault)
const file = process.env.NOTES ?? 'notes.json'
let inMemory = []
const read = () => (has('in-memory') ? inMemory : fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : [])
function write(notes) {
  if (has('in-memory')) inMemory = notes
  else if (!has('drops-writes')) fs.writeFileSync(file, JSON.stringify(notes))
}

const tools = {
  get_order: ({ id }) => (String(id) === '7' ? { cents: 4200 } : new Error(`There is no order ${id}.`)),
  get_settings: () => ({ args: process.argv.slice(2), env: process.env }),
  list_notes: () => (has('clock') ? { at: process.hrtime.bigint().toString(), notes: read() } : read()),
  ...(!has('read-only') && {
    delete_order: () => ({}),
    add_note({ text }) {
      if (has('add-fails')) return new Error('It needs a title.')
      const id = Math.max(0, ...read().map((note) => note.id)) + 1
      write([...read(), { id, text }])
      return { id }
    },
    delete_note({ id }) {
      write(read().filter((note) => note.id !== id))
      return { id }
    },
  }),
  ...(has('escape') && { 'get_\u001b[2J\u009b31mred': () => new Error('\u001b]0;title\u0007No.') }),
  ...(has('verbs') && { get_or_create_project: () => write(['project']) ?? {}, list_clear: () => write([]) ?? {} }),
}

const inputSchema = { type: 'object', properties: { id: {}, text: { type: 'string' } } }
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'depot', version: '1' },
  }),
  'tools/list': () => ({
    tools: Object.keys(tools).map((name) => ({ name, description: `Does ${name}.`, inputSchema })),
  }),
  'tools/call'({ name, arguments: input = {} }) {
    const value = tools[name](input)
    const isError = value instanceof Error
    return { content: [{ type: 'text', text: isError ? value.message : JSON.stringify(value) }], isError }
  },
}

function answer(line) {
  const { id, method, params } = JSON.parse(line)
  if (id === undefined || !method) return undefined
  const outcome = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: 'Unknown' } }
  return JSON.stringify({ jsonrpc: '2.0', id, ...outcome })
}

if (/^\d+$/.test(port)) {
  createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end()
    const reply = answer(Buffer.concat(await request.toArray()).toString())
    response.writeHead(reply ? 200 : 202, { 'content-type': 'application/json' }).end(reply)
  }).listen(Number(port), '127.0.0.1')
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = answer(line)
    if (reply) console.log(reply)
  }
}
