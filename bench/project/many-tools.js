// A stdio server with as many tools as its argument says, each about as large as one of a real server.
import { createInterface } from 'node:readline'

const tools = Array.from({ length: Number(process.argv[2]) }, (_, index) => ({
  name: `find_record_${index}`,
  description: `Finds the records of kind ${index} whose fields match a query. ${'It returns a page of them, newest first. '.repeat(5)}`,
  inputSchema: {
    type: 'object',
    properties: {
      query: { type: 'string', description: `What to look for among the records of kind ${index}.` },
      limit: { type: 'integer', minimum: 1, maximum: 100, description: 'The most records to return.' },
    },
    required: ['query'],
  },
}))

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  const serverInfo = { name: 'many', version: '1' }
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
    'tools/list': { tools },
  }
  const answer =
    method in results
      ? { result: Reflect.get(results, method) }
      : { error: { code: -32601, message: 'Unknown method' } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
}
