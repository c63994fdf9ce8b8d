import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client'
import type { Exit } from '../../system/process/exit.ts'
import type { Guard, Guarded } from '../../system/process/guard.ts'
import type { Command } from '../../system/process/protocol.ts'

/** Like the SDK's stdio transport, but the server runs under the guard and inherits nothing. */
export class GuardedTransport implements Transport {
  onclose?: () => void
  onmessage?: (message: JSONRPCMessage) => void
  /** Set when the server ended without being asked to. */
  died: Exit | null = null
  readonly #guard: Guard
  readonly #command: Command
  #child: Guarded | undefined
  #closing = false

  constructor(guard: Guard, command: Command) {
    this.#guard = guard
    this.#command = command
  }

  async start(): Promise<void> {
    const buffer = new ReadBuffer()
    this.#child ??= this.#guard.spawn(this.#command, (chunk) => {
      buffer.append(Buffer.from(chunk))
      this.#deliver(buffer)
    })
    void this.#child.exited.then((exit) => {
      if (!this.#closing) this.died = exit
      this.onclose?.()
    })
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.write(serializeMessage(message))
  }

  async close(): Promise<void> {
    this.#closing = true
    // Some servers, and `docker run`, end on the end of their input and not on a signal.
    this.#child?.end('')
    await this.#child?.stop()
  }

  #deliver(buffer: ReadBuffer): void {
    for (;;) {
      let message: JSONRPCMessage | null
      try {
        message = buffer.readMessage()
      } catch {
        // Servers print banners on standard output, and the CLI passes over them too.
        continue
      }
      if (message === null) return
      this.onmessage?.(message)
    }
  }
}
