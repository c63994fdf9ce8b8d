import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'

const FILE = 'improve.json'
const entriesSchema = z.record(z.string(), z.unknown())

/** What a resume must not decide again: the split, what the proposer said, and the winner. */
export class Journal {
  readonly #store: Store
  readonly #entries: Record<string, unknown>

  /** Throws if the folder was begun with another `design`. */
  constructor(dir: string, design: Record<string, unknown>) {
    this.#store = new Store(dir)
    const asStored = JSON.parse(JSON.stringify(design))
    this.#entries = this.#store.readJson(FILE, entriesSchema) ?? asStored
    const changed = Object.keys(design).filter((key) => !isDeepStrictEqual(this.#entries[key], asStored[key]))
    if (changed.length > 0)
      throw new UsageError(
        `This run cannot be resumed, since these have changed: ${changed.join(', ')}.\nUndo the change, or choose another --run.`,
      )
    this.#store.writeJson(FILE, this.#entries)
  }

  /** The plain data that `work` gave the first time. */
  async once<T>(key: string, work: () => Promise<T>): Promise<T> {
    if (!Object.hasOwn(this.#entries, key)) {
      this.#entries[key] = await work()
      this.#store.writeJson(FILE, this.#entries)
    }
    return this.#entries[key] as T
  }
}
