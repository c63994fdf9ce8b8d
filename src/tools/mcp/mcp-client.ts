import {
  Client,
  type ClientOptions,
  type JSONRPCMessage,
  type RequestOptions,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client'
import type { AgentContext, LaunchedProcess } from '../../core/agent.ts'
import type { Endpoint } from '../../core/endpoint.ts'
import { VERSION } from '../../system/process/package.ts'
import { isObject, parseJson } from '../../system/text/json.ts'
import { LineReader } from '../../system/text/lines.ts'

const MAX_LINE_BYTES = 64 * 2 ** 20

/** How long a server may stay silent on `server/discover` before it counts as an older one. */
export const DISCOVER_MS = 5000

/** How a client reaches a server of either transport. */
export interface Reach {
  launch: AgentContext['launch']
  fetch: typeof fetch
}

/** The SDK's client, for one session with one endpoint. The gates, the commands and the `api` agent all use it. */
export class McpClient extends Client {
  readonly #transport: Transport

  constructor(name: string, endpoint: Endpoint, { launch, fetch }: Reach, options: ClientOptions) {
    super({ name, version: VERSION }, options)
    if (endpoint.transport === 'stdio')
      this.#transport = new LaunchedTransport((onOutput) => launch(endpoint, onOutput))
    else {
      const Http = endpoint.sse ? SSEClientTransport : StreamableHTTPClientTransport
      this.#transport = new Http(new URL(endpoint.url), { requestInit: { headers: endpoint.headers }, fetch })
    }
  }

  open(options: RequestOptions): Promise<void> {
    return this.connect(this.#transport, options)
  }

  /** Tells an HTTP server that the session is over. */
  async leave(): Promise<void> {
    if (this.#transport instanceof StreamableHTTPClientTransport)
      await this.#transport.terminateSession().catch(() => {})
  }

  override async close(): Promise<void> {
    await super.close()
    // Until the handshake begins, the SDK does not know of it.
    await this.#transport.close()
  }
}

/** Like the SDK's stdio transport, but the server runs under the guard and inherits nothing. */
class LaunchedTransport implements Transport {
  onclose?: () => void
  onmessage?: (message: JSONRPCMessage) => void
  readonly #launch: (onOutput: (chunk: Uint8Array) => void) => LaunchedProcess
  #server: LaunchedProcess | undefined
  #isClosed = false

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
    if (this.#isClosed) return
    this.#isClosed = true
    // Some servers, and `docker run`, end on the end of their input and not on a signal.
    this.#server?.end('')
    this.onclose?.()
  }
}
