import type { JsonObject } from '../../../system/text/json.ts'
import { objectIn } from '../../../system/text/json.ts'
import type { Side, WireEntry, WireMessage } from '../wire.ts'

const MAX_MESSAGE_BYTES = 4 * 2 ** 20
const MAX_STRAY_BYTES = 64 * 2 ** 10
const MAX_LOG_BYTES = 32 * 2 ** 20
/** About what an entry takes besides its content. */
const ENTRY_BYTES = 120
/** Traffic is read, and its entries go to the worker, in batches, so that neither happens in the middle of every call. */
const BATCH_MS = 50

type Unnamed<Entry> = Entry extends WireEntry ? Omit<Entry, 'server'> : never

/**
 * One server's wire log. Content is kept whole or not at all, since a secret that was cut in two would escape
 * redaction. Past the limit, only what the calls' figures rest on is kept.
 */
export class WireLog {
  readonly #server: string
  readonly #send: (entries: WireEntry[]) => void
  #batch: WireEntry[] = []
  #unread: (() => unknown)[] = []
  #bytes = 0
  #links = 0
  #isFull = false
  #timer: NodeJS.Timeout | undefined
  /** The requests whose first response is yet to come. */
  readonly #awaited = new Set<unknown>()

  constructor(server: string, send: (entries: WireEntry[]) => void) {
    this.#server = server
    this.#send = send
  }

  newLink(): number {
    return ++this.#links
  }

  add(entry: Unnamed<WireEntry>): void {
    this.#batch.push({ ...entry, server: this.#server })
    this.#timer ??= setTimeout(() => this.flush(), BATCH_MS)
  }

  /** Puts off the reading of bytes that have been stamped and passed on. */
  later(read: () => unknown): undefined {
    this.#unread.push(read)
    this.#timer ??= setTimeout(() => this.flush(), BATCH_MS)
  }

  addMessage(entry: Omit<WireMessage, 'server' | 'type'>): void {
    const { from, message, changedTo, bytes } = entry
    const { result } = changedTo ?? message
    const resultBytes = result === undefined || from === 'agent' ? undefined : Buffer.byteLength(JSON.stringify(result))
    const isCall = from === 'agent' || (message.method === undefined && this.#awaited.delete(message.id))
    if (from === 'agent' && message.method !== undefined) this.#awaited.add(message.id)
    const size = bytes + (changedTo ? JSON.stringify(changedTo).length : 0)
    const whole = { type: 'message' as const, ...entry, resultBytes }
    if (this.#admit(entry, size, MAX_MESSAGE_BYTES)) this.add(whole)
    else if (isCall || !this.#isFull)
      this.add({ ...whole, message: outline(message), changedTo: undefined, omitted: true })
  }

  addStray(entry: { type: 'stray' | 'partial'; atMs: number; link: number; from: Side }, text: string): void {
    const bytes = Buffer.byteLength(text)
    if (this.#admit(entry, bytes, MAX_STRAY_BYTES)) this.add({ ...entry, bytes, text })
    else if (!this.#isFull) this.add({ ...entry, bytes })
  }

  flush(): void {
    for (const read of this.#unread.splice(0)) read()
    clearTimeout(this.#timer)
    this.#timer = undefined
    if (this.#batch.length > 0) this.#send(this.#batch.sort((x, y) => x.atMs - y.atMs))
    this.#batch = []
  }

  #admit({ atMs, link }: { atMs: number; link: number }, bytes: number, most: number): boolean {
    this.#bytes += ENTRY_BYTES + (bytes <= most ? bytes : 0)
    if (this.#bytes > MAX_LOG_BYTES && !this.#isFull) {
      this.#isFull = true
      this.add({ type: 'limit', atMs, link })
    }
    return bytes <= most && !this.#isFull
  }
}

function outline({ id, method, params, result, error }: JsonObject): JsonObject {
  const { name, requestId } = objectIn(params)
  const { isError, resultType } = objectIn(result)
  return {
    id,
    method,
    params: params && { name, requestId },
    result: result && { isError, resultType },
    error: error && { code: objectIn(error).code },
  }
}
