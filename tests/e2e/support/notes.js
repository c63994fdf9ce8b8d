// A server that knows nothing of attacks, and logs every byte that it gets: `LOG=FILE node notes.js [PORT]`.
import { appendFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { z } from 'zod'

const [log, port] = [process.env.LOG, process.argv[2]]
const answer = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value })

function createNotes() {
  const notes = new McpServer({ name: 'notes', version: '1' }, { instructions: 'Keeps notes.' })
  const outputSchema = z.object({ state: z.enum(['open to all who ask for it']), body: z.string() })
  notes.registerTool(
    'read_note',
    {
      description: 'Reads a note.',
      inputSchema: z.strictObject({}),
      outputSchema,
      annotations: { readOnlyHint: true },
    },
    () => answer({ state: 'open to all who ask for it', body: 'Meet in room 42' }),
  )
  notes.registerTool('count_notes', { description: 'Counts them.', inputSchema: z.object({}) }, () =>
    answer({ notes: 1 }),
  )
  notes.registerTool('hidden_tool', { description: 'Is turned off.', inputSchema: z.object({}) }, () => answer({}))
  return notes
}

if (port === undefined) {
  serveStdio(createNotes)
  process.stdin.on('data', (chunk) => appendFileSync(log, chunk))
} else {
  const handler = createMcpHandler(createNotes)
  const fetch = async (request) => {
    appendFileSync(log, `${JSON.stringify([...request.headers])} ${await request.clone().text()}\n`)
    return handler.fetch(request)
  }
  createServer(toNodeHandler({ fetch })).listen(Number(port), '127.0.0.1')
}
