import type { Redactor } from './redactor.ts'

/** Redacts what a definition prints while the run lasts. Returns the function that undoes it. */
export function redactOutput(redactor: Redactor): () => void {
  const undo = [process.stdout, process.stderr].map((stream) => {
    const { write } = stream
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      const redacted = typeof chunk === 'string' ? redactor.text(chunk) : redactor.bytes(Buffer.from(chunk))
      return Reflect.apply(write, stream, [redacted, ...rest])
    }
    return () => Object.assign(stream, { write })
  })
  return () => {
    for (const restore of undo) restore()
  }
}
