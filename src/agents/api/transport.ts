import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client'
import { SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import type { AgentContext, AgentServer, LaunchedProcess } from '../../core/agent.ts'
import { isObject, parseJson } from '../../system/text/json.ts'
import { LineReader } from '../../system/text/lines.ts'

const MAX_LINE_BYTES = 64 * 2 ** 20

export function transportTo(
  server: AgentServer,
  launch: AgentContext['launch'],
  fetch: typeof globalThis.fetch,
): Transport {
  if (server.transport === 'stdio') return new LaunchedTransport((onOutput) => launch(server, onOutput))
  const options = { requestInit: { headers: server.headers }, fetch }
  return new (server.sse ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(server.url), options)
}

/** Like the SDK's stdio transport, but the server gets the trial's environment and does not outlive the trial. */
class LaunchedTransport implements Transport {
  onclose?: () => void
  onmessage?: (message: JSONRPCMessage) => void
  readonly #launch: (onOutput: (chunk: Uint8Array) => void) => LaunchedProcess
  #server: LaunchedProcess | undefined

  constructor(launch: (onOutput: (chunk: Uint8Array) => void) => LaunchedProcess) {
    this.#launch = launch
  }

  async start(): Promise<void> {
    const lines = new LineReader(MAX_LINE_BYTES)
    this.#server ??= this.#launch((chunk) => {
      if (lines.isOverLimit) return void this.#server?.stop()
      // Servers print banners on standard output too.
      for (const value of lines.push(chunk).map(parseJson))
        if (isObject(value) && value.jsonrpc === '2.0') this.onmessage?.(value as JSONRPCMessage)
    })
    void this.#server.exited.then(() => this.onclose?.())
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#server?.write(`${JSON.stringify(message)}\n`)
  }

  async close(): Promise<void> {
    this.#server?.end('')
    this.onclose?.()
  }
}
