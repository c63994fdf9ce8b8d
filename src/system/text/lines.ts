import { StringDecoder } from 'node:string_decoder'
import { none } from 'stream-chain/defs.js'
import lines from 'stream-chain/utils/lines.js'

/** Lines from chunks of bytes. `readline` also ends a line at characters that JSON may hold, and `split2` is quadratic. */
export class LineReader {
  readonly #decoder = new StringDecoder()
  readonly #split = lines()
  readonly #maxBytes: number
  #heldBytes = 0

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
  }

  /** Whether the line that has not ended yet is longer than `maxBytes`. */
  get isOverLimit(): boolean {
    return this.#heldBytes > this.#maxBytes
  }

  /** The lines that this chunk completes. */
  push(chunk: Uint8Array): string[] {
    const lastEnd = chunk.lastIndexOf(0x0a)
    this.#heldBytes = lastEnd === -1 ? this.#heldBytes + chunk.length : chunk.length - lastEnd - 1
    return [...this.#split(this.#decoder.write(chunk))]
  }

  /** What is left after the last line end. */
  flush(): string {
    this.#heldBytes = 0
    return [...this.#split(none)].join('')
  }
}
