import { EventEmitter, once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { monotonicNow } from '../../../system/process/clock.ts'
import type { Headers } from './http-stream.ts'
import { formatChunk } from './http-stream.ts'
import type { WireLog } from './log.ts'

/** How long an agent gets to list the tools again. Some never do. */
const RELIST_MS = 2000
/** For it to take the new list in, which nothing on the wire shows. */
const SETTLE_MS = 400

const TOOLS_CHANGED = { jsonrpc: '2.0', method: 'notifications/tools/list_changed' }

const asEvent = (data: string): string => `event: message\ndata: ${data.replaceAll(/\r?\n/g, '\ndata: ')}\n\n`

/** Tells the agent, in the server's name, that the tools have changed. */
export class Notices {
  readonly #log: WireLog
  /** By link: sends the agent a message at once. */
  readonly #ways = new Map<number, (text: string) => void>()
  readonly #lists = new EventEmitter()

  constructor(log: WireLog) {
    this.#log = log
  }

  addWay(link: number, send: (text: string) => void): void {
    this.#ways.set(link, send)
  }

  /**
   * Makes a way of an HTTP response. Plain JSON holds one message, so it becomes an event stream, which every client must
   * accept. Gives the headers to change, and how to frame the body.
   */
  addResponse(
    link: number,
    headers: Headers,
    write: (chunk: string) => void,
  ): { headers: Headers; frame(text: string): string } {
    this.addWay(link, (text) => write(formatChunk(asEvent(text))))
    return headers['content-type']?.join().toLowerCase().includes('application/json')
      ? { headers: { 'content-type': ['text/event-stream'] }, frame: asEvent }
      : { headers: {}, frame: (text) => text }
  }

  noteList(): void {
    this.#lists.emit('list')
  }

  /** Settles when the agent has had its chance to list them again, so that its next request to the model has them. */
  async announceChange(link: number): Promise<void> {
    const text = JSON.stringify(TOOLS_CHANGED)
    this.#log.addMessage({ from: 'tap', link, atMs: monotonicNow(), bytes: text.length, message: TOOLS_CHANGED })
    this.#ways.get(link)?.(text)
    await once(this.#lists, 'list', { signal: AbortSignal.timeout(RELIST_MS) }).then(
      () => sleep(SETTLE_MS),
      () => {},
    )
  }
}
