const NEWLINE = 0x0a

/** Cuts a byte stream into lines, wherever its chunks end. */
export class LineSplitter {
  readonly #maxLineBytes: number
  #pending: Uint8Array[] = []
  #pendingBytes = 0

  constructor(maxLineBytes: number) {
    this.#maxLineBytes = maxLineBytes
  }

  /** The lines that this chunk completes. Throws when a line is over the limit. */
  push(chunk: Uint8Array): string[] {
    const lines: string[] = []
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      this.#hold(chunk.subarray(start, end))
      lines.push(this.flush())
      start = end + 1
    }
    this.#hold(chunk.subarray(start))
    return lines
  }

  /** What is left after the last newline. */
  flush(): string {
    const line = Buffer.concat(this.#pending).toString()
    this.#pending = []
    this.#pendingBytes = 0
    return line
  }

  #hold(bytes: Uint8Array): void {
    this.#pendingBytes += bytes.length
    if (this.#pendingBytes > this.#maxLineBytes) {
      this.#pending = []
      throw new Error(`One line of the agent's output is over the limit of ${this.#maxLineBytes / 2 ** 20} MiB.`)
    }
    this.#pending.push(bytes)
  }
}
