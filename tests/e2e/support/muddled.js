// A shop whose tools are hard to tell apart. Each call is noted in the file that CALLS names.
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const inputSchema = { type: 'object', title: 'The arguments', properties: { id: { type: 'string' } }, required: ['id'] }
const answers = {
  fetch_entry: (id) => ({ units: 500 + id }),
  fetch_row: (id) => ({ cents: 4200 + id, ...(process.env.WORDY && { trace: 'lorem ipsum '.repeat(900) }) }),
  fetch_clock: () => ({ now: String(process.hrtime.bigint()) }),
  get_settings: () => ({ mode: 'strict' }),
  wipe_row: () => ({ wiped: 'everything' }),
}
const tools = Object.keys(answers).map((name) => ({
  name,
  description: 'Fetches data by id.',
  inputSchema,
  annotations: { readOnlyHint: name !== 'wipe_row' },
}))
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'shop', version: '1' },
  }),
  'tools/list': () => ({ tools }),
  'tools/call'({ name, arguments: { id } = {} }) {
    if (process.env.CALLS) appendFileSync(process.env.CALLS, `${name}\n`)
    return { content: [{ type: 'text', text: JSON.stringify(answers[name](Number(id))) }] }
  },
}
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line)
  if (id === undefined || !method) return
  const outcome = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: 'Method not found' } }
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }))
})
