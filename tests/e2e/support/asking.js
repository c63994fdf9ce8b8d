// A stdio server on the 2026 protocol, where a question to the user is part of a result.
import { inputRequired, McpServer } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { z } from 'zod'

serveStdio(() => {
  const server = new McpServer({ name: 'asking', version: '2' })
  server.registerTool('confirm', { inputSchema: z.object({}) }, (_, { mcpReq }) => {
    const answer = mcpReq.inputResponses?.who
    const text = answer?.action === 'accept' ? `17 in stock, ${answer.content.name}` : answer?.action
    if (text) return { content: [{ type: 'text', text }] }
    const who = inputRequired.elicit({ message: 'Who is asking?', requestedSchema: z.object({ name: z.string() }) })
    return inputRequired({ inputRequests: { who } })
  })
  return server
})
