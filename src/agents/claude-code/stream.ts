import { parseJson } from '../../text/json.ts'
import type { Transcript } from '../transcript.ts'
import { LineSplitter } from './lines.ts'
import { TranscriptParser } from './parser.ts'

const MAX_LINE_BYTES = 16 * 2 ** 20
const MAX_TRANSCRIPT_BYTES = 64 * 2 ** 20

/** Stores an event and returns it as stored, so that the first grade sees what a later one will. */
export type StoreEvent = (event: unknown) => unknown

/** Turns the CLI's output into stamped, stored events, and those into a transcript. */
export class StreamReader {
  readonly #lines = new LineSplitter(MAX_LINE_BYTES)
  readonly #parser = new TranscriptParser()
  readonly #store: StoreEvent
  #bytes = 0
  #lastMs = 0

  constructor(store: StoreEvent) {
    this.#store = store
  }

  get transcript(): Transcript {
    return this.#parser.transcript
  }

  /** Throws when the output is over a limit, or cannot be stored. */
  push(chunk: Uint8Array, receivedMs: number): void {
    this.#bytes += chunk.length
    if (this.#bytes > MAX_TRANSCRIPT_BYTES) {
      throw new Error(`The agent's output is over the limit of ${MAX_TRANSCRIPT_BYTES / 2 ** 20} MiB.`)
    }
    this.#lastMs = Math.round(receivedMs * 10) / 10
    for (const line of this.#lines.push(chunk)) this.#add(line)
  }

  end(): void {
    this.#add(this.#lines.flush())
  }

  #add(line: string): void {
    if (line.trim() === '') return
    const value = line.trimStart().startsWith('{') ? parseJson(line) : undefined
    const event = typeof value === 'object' ? value : { type: 'unreadable', text: line }
    this.#parser.add(this.#store({ ...event, receivedMs: this.#lastMs }))
  }
}
