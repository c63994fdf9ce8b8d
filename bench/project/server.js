// An MCP server with one tool, which takes as long as it is told to. With a port it serves HTTP, else stdio.
import { createServer } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { z } from 'zod'

const [port] = process.argv.slice(2)

function createWaiter() {
  const server = new McpServer({ name: 'waiter', version: '1.0.0' })
  server.registerTool('wait', { description: 'Wait.', inputSchema: z.object({ ms: z.number() }) }, async ({ ms }) => {
    if (ms > 0) await sleep(ms)
    return { content: [{ type: 'text', text: `Waited ${ms} ms.` }] }
  })
  return server
}

if (port === undefined) serveStdio(createWaiter)
else createServer(toNodeHandler(createMcpHandler(createWaiter))).listen(Number(port), '127.0.0.1')
