import { toTenths } from '../system/process/clock.ts'
import type { JsonObject } from '../system/text/json.ts'
import { isObject, parseJson } from '../system/text/json.ts'
import { LineReader } from '../system/text/lines.ts'

const MAX_LINE_BYTES = 16 * 2 ** 20
const MAX_OUTPUT_BYTES = 64 * 2 ** 20

/** Reads what an agent's program prints as JSON objects, one a line, each stamped with when it arrived. */
export class OutputReader {
  readonly #lines = new LineReader(MAX_LINE_BYTES)
  #bytes = 0
  #lastMs = 0

  /** Throws when the output is over a limit. */
  push(chunk: Uint8Array, receivedMs: number): JsonObject[] {
    this.#bytes += chunk.length
    if (this.#bytes > MAX_OUTPUT_BYTES) {
      throw new Error(`The agent's output is over the limit of ${MAX_OUTPUT_BYTES / 2 ** 20} MiB.`)
    }
    this.#lastMs = toTenths(receivedMs)
    const lines = this.#lines.push(chunk)
    if (this.#lines.isOverLimit) {
      throw new Error(`One line of the agent's output is over the limit of ${MAX_LINE_BYTES / 2 ** 20} MiB.`)
    }
    return lines.flatMap((line) => this.#read(line))
  }

  end(): JsonObject[] {
    return this.#read(this.#lines.flush())
  }

  #read(line: string): JsonObject[] {
    if (line.trim() === '') return []
    const value = line.trimStart().startsWith('{') ? parseJson(line) : undefined
    return [{ ...(isObject(value) ? value : { type: 'unreadable', text: line }), receivedMs: this.#lastMs }]
  }
}
