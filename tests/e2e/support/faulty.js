// A stdio MCP server with the faults that `profile` is to find: node faulty.js [FAULT[=VALUE],…]
import { closeSync } from 'node:fs'
import { createInterface } from 'node:readline'

const faults = new Map((process.argv[2] ?? '').split(',').map((word) => word.split('=')))
const string = { type: 'string' }
const tool = (name, properties = {}, keywords = {}, fields = {}) => ({
  name,
  description: `Does the work of ${name}.`,
  inputSchema: { type: 'object', properties, ...keywords },
  ...fields,
})
const says = (text, isError) => ({ content: [{ type: 'text', text }], isError })

const EXTRAS = {
  tuple: () => [tool('route', { stop: { type: 'array', items: [string, string] } })],
  'root-oneof': () => [
    tool('find', { id: string, slug: string }, { oneOf: [{ required: ['id'] }, { required: ['slug'] }] }),
  ],
  'bare-array': () => [tool('tag', { tags: { type: 'array' } })],
  'required-flag': () => [tool('search', { q: { ...string, required: false } })],
  'untyped-output': () => [tool('report', {}, {}, { outputSchema: {} })],
  'unused-defs': () => [tool('track', {}, { $defs: { Parcel: { description: 'It is a parcel. '.repeat(100) } } })],
  twice: () => [tool('twice'), tool('twice', { other: string })],
  many: (count) => Array.from({ length: count }, (_, n) => tool(`report_${n}`)),
  /** Each has a fault of its own, and a name that would clear a terminal. */
  hostile: (count) =>
    Array.from({ length: count }, (_, n) =>
      tool(
        `\u001b[2J<b>${n}`,
        { [`p${n}`]: { required: n, description: `Number ${n}. ${'More. '.repeat(90)}` } },
        { $defs: { [`<i>\u001b[1m${n}`]: string } },
        { description: `\u001b[31m${n % 100}` },
      ),
    ),
}
const tools = [
  ...[...faults].flatMap(([name, value]) => EXTRAS[name]?.(Number(value)) ?? []),
  tool('get_order', { id: string, org: string }, { required: faults.has('needs-org') ? ['id', 'org'] : ['id'] }),
  tool('get_logo'),
].filter(({ name }) => name !== faults.get('without'))

function call({ name }) {
  if (faults.has('noise')) process.stdout.write('looking it up… ')
  if (faults.has('crashes')) throw new Error('The disk is on fire.')
  if (faults.has('call-fails')) return says('The order table is gone.', true)
  if (name === 'get_logo') return { content: [{ type: 'image', mimeType: 'image/svg+xml', data: btoa('<svg/>') }] }
  return says(JSON.stringify({ cents: 4200, log: 'Left the depot. '.repeat(faults.get('pad') ?? 0) }))
}

const serverInfo = { name: 'faulty', version: '1' }
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line)
  const answer = (body) => console.log(JSON.stringify({ jsonrpc: '2.0', id, ...body }))
  if (id === undefined) return
  if (method === 'server/discover' && faults.has('dies-on-discover')) throw new Error('What is server/discover?')
  if (method === 'initialize')
    answer({ result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } })
  else if (method === 'tools/list' && faults.has('list-fails'))
    answer({ error: { code: -32603, message: '\u001b[2JThe database is down.' } })
  else if (method === 'tools/list') answer({ result: { tools } })
  else if (method !== 'tools/call') answer({ error: { code: -32601, message: 'Unknown method' } })
  else if (faults.has('closes-output')) closeSync(1)
  else answer({ result: call(params) })
})
