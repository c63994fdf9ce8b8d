// The MCP server that stands for an arm's shell. Its argument is the file of a `Confinement`.
import { readFileSync } from 'node:fs'
import { McpServer } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { z } from 'zod'
import { SHELL } from '../../core/shell.ts'
import { type Confinement, runConfined } from './run-confined.ts'

const confinement: Confinement = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8'))

serveStdio(() => {
  const server = new McpServer({ name: SHELL, version: '1' })
  server.registerTool(
    SHELL,
    { description: confinement.description, inputSchema: z.object({ command: z.string() }) },
    async ({ command }, { mcpReq }) => {
      // A sandbox that fails is no mistake of the model's, so it must not look like one.
      const { isError, text } = await runConfined(confinement, command, mcpReq.signal).catch((error) => {
        console.error(error.message)
        return process.exit(1)
      })
      // Without this, Gemini CLI parses the text as structured content, and fails the call on output such as 42 or [].
      const isGemini = server.server.getClientVersion()?.name.includes('gemini')
      return {
        isError,
        content: [{ type: 'text', text: text || '(no output)' }],
        ...(isGemini && { structuredContent: {} }),
      }
    },
  )
  return server
})
// Its sandboxes end with it.
process.stdin.on('close', () => process.exit())
