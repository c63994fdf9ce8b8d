import { once } from 'node:events'
import { createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import type { Cleanups } from '../../system/process/cleanups.ts'
import type { Guard, Guarded } from '../../system/process/guard.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { objectIn, parseJson } from '../../system/text/json.ts'
import { LineReader } from '../../system/text/lines.ts'

const MAX_LINE_BYTES = 256 * 2 ** 20

/** The agent starts this in the server's place. Its argument is the socket. */
const BRIDGE = `const socket = require('net').connect(process.argv[1]).on('close', () => process.exit(Number(!process.stdin.readableEnded)))
process.stdin.pipe(socket).pipe(process.stdout)`

/** Begins the id of each of the harness's requests, so that a late answer to the agent is never taken for one. */
const OURS = 'harness-'

/**
 * A stdio server that the harness starts and keeps, and lends to the agent for a while. An agent ends the servers that
 * it starts, and with them all that they hold in memory.
 */
export class KeptServer {
  readonly #guard: Guard
  #server: Guarded | undefined
  #hasExited = false
  #agent: Socket | undefined
  /** The server's answer to the harness's `initialize`. */
  #greeting: JsonObject | undefined
  /** The agent's own, which a server that allows only one would refuse. */
  #secondGreeting: JsonObject | undefined

  constructor(guard: Guard) {
    this.#guard = guard
  }

  /** Takes the guard's place for the harness's own client. */
  readonly spawn: Guard['spawn'] = (command, onOutput = () => {}) => {
    const lines = new LineReader(MAX_LINE_BYTES)
    const server = this.#guard.spawn(command, (chunk, at) => {
      for (const line of lines.push(chunk))
        this.#route(line, (own) => onOutput(Buffer.from(`${JSON.stringify(own)}\n`), at))
    })
    this.#server = server
    this.#hasExited = false
    void server.exited.then(() => {
      this.#hasExited ||= this.#server === server
      this.#agent?.end()
    })
    const write = (text: string): void => {
      const message = JSON.parse(text)
      server.write(
        `${JSON.stringify(message.method && 'id' in message ? { ...message, id: `${OURS}${message.id}` } : message)}\n`,
      )
    }
    return { ...server, write }
  }

  /** Gives the command that reaches this server, until `cleanups` have run. `dir` is for its socket. */
  async lend(dir: string, cleanups: Cleanups): Promise<{ command: string; args: string[] }> {
    const path = join(dir, 'socket')
    const door = createServer((socket) => {
      this.#agent?.destroy()
      if (this.#hasExited) return void socket.destroy()
      this.#agent = socket
      const lines = new LineReader(MAX_LINE_BYTES)
      socket
        .on('error', () => {})
        .on('data', (chunk: Buffer) => {
          for (const line of lines.push(chunk)) this.#pass(line, socket)
        })
    })
    await once(door.listen(path), 'listening')
    cleanups.add(() => {
      this.#agent?.destroy()
      this.#agent = undefined
      door.close()
    })
    return { command: process.execPath, args: ['-e', BRIDGE, path] }
  }

  #pass(line: string, agent: Socket): void {
    const message = objectIn(parseJson(line))
    const { jsonrpc, id, method } = message
    if (method === 'initialize') this.#secondGreeting = message
    // The session began with the older handshake, and some servers exit on a request that they do not know.
    if (method === 'server/discover' && this.#greeting)
      agent.write(`${JSON.stringify({ jsonrpc, id, error: { code: -32601, message: 'Method not found' } })}\n`)
    else this.#server?.write(`${line}\n`)
  }

  #route(line: string, toHarness: (message: JsonObject) => void): void {
    const message = objectIn(parseJson(line))
    const { jsonrpc, id, method, result, error } = message
    if (method === undefined && String(id).startsWith(OURS)) {
      if (objectIn(result).protocolVersion) this.#greeting ??= objectIn(result)
      toHarness({ ...message, id: Number(String(id).slice(OURS.length)) })
    } else if (!this.#agent) {
      if (method !== undefined) toHarness(message)
    } else if (error && this.#greeting && id === this.#secondGreeting?.id) {
      const { protocolVersion } = objectIn(this.#secondGreeting?.params)
      this.#agent.write(`${JSON.stringify({ jsonrpc, id, result: { ...this.#greeting, protocolVersion } })}\n`)
    } else this.#agent.write(`${line}\n`)
    if (method === undefined && id === this.#secondGreeting?.id) this.#secondGreeting = undefined
  }
}
