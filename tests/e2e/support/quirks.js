// A stdio MCP server with one tool for each way in which clients treat a definition or a result differently.
import { createInterface } from 'node:readline'

const text = (value) => ({ type: 'text', text: value })
const words = (count) =>
  Array.from({ length: count / 10 }, (_, index) => `word${String(index).padStart(5, '0')}`).join(' ')
const object = (properties) => ({ type: 'object', properties })
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

const TOOLS = {
  bounded: {
    inputSchema: object({ n: { type: 'integer', minimum: 1 }, code: { type: 'string', pattern: '^[A-Z]+$' } }),
  },
  either: {
    inputSchema: { type: 'object', anyOf: [object({ a: { type: 'string' } }), object({ b: { type: 'string' } })] },
  },
  wide: {
    inputSchema: object(
      Object.fromEntries(
        Array.from({ length: 20 }, (_, n) => [`p${n}`, { type: 'string', description: `${n} ${words(500)}` }]),
      ),
    ),
  },
  wordy: { description: words(5000) },
  'ns.dotted': {},
  [`long_${'n'.repeat(65)}`]: {},
  both: {
    outputSchema: object({ cents: { type: 'number' } }),
    result: { content: [text('The total is in the structure.')], structuredContent: { cents: 4200 } },
  },
  structured: { result: { content: [], structuredContent: { cents: 4200 } } },
  large: { result: { content: [text(words(70_000))] } },
  picture: { result: { content: [{ type: 'image', mimeType: 'image/png', data: PIXEL }] } },
  failing: { result: { content: [text('No such order.')], isError: true } },
}

/** With GROWS, a call of `unlock` adds a tool. */
function grow() {
  TOOLS.unlocked = { result: { content: [text('17 in stock')] } }
  console.log(JSON.stringify({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' }))
}
if (process.env.GROWS) TOOLS.unlock = {}

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: 'quirks', version: '1' },
    instructions: `Read all of this first.\n${words(6000).replaceAll('word', 'rule')}`,
  }),
  'tools/list': () => ({
    tools: Object.entries(TOOLS).map(([name, { result: _, ...tool }]) => ({
      ...{ name, description: 'Does one thing.', inputSchema: object({}) },
      ...tool,
    })),
  }),
  'tools/call': ({ name }) => TOOLS[name].result ?? { content: [text('done')] },
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  if (params?.name === 'unlock') grow()
  const result = RESULTS[method]?.(params)
  const answer = result ? { result } : { error: { code: -32601, message: 'Unknown method' } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
}
