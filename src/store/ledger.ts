import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { Settings } from '../core/settings.ts'
import { sha256 } from '../system/text/digest.ts'
import { currentOwner, mayBeRunning, ownerSchema } from './owner.ts'
import { Store } from './store.ts'

const LEDGER_DIR = 'ledger'

const entrySchema = z.object({
  kind: z.string(),
  id: z.string(),
  run: z.string(),
  choices: z.record(z.string(), z.string()),
  owner: ownerSchema,
})

export type LedgerEntry = z.infer<typeof entrySchema>

/** The sandboxes that may exist, written down before they are made. The runs of an experiment share one ledger. */
export class Ledger {
  readonly #store: Store
  readonly #settings: Pick<Settings, 'run' | 'choices'>

  constructor(artifactsDir: string, settings: Pick<Settings, 'run' | 'choices'>) {
    this.#settings = settings
    this.#store = new Store(artifactsDir)
  }

  add(kind: string, id: string): LedgerEntry {
    const { run, choices } = this.#settings
    const entry = { kind, id, run, choices, owner: currentOwner() }
    this.#store.writeJson(pathOf(entry), entry)
    return entry
  }

  remove(entry: LedgerEntry): void {
    this.#store.remove(pathOf(entry))
  }

  /** The entries for this sandbox that no other running process has made. */
  leftoversOf(kind: string, id: string): LedgerEntry[] {
    return this.entries().filter(
      (entry) =>
        entry.kind === kind &&
        entry.id === id &&
        (isDeepStrictEqual(entry.owner, currentOwner()) || !mayBeRunning(entry.owner)),
    )
  }

  /** Entries made under other choices are left out: their sandboxes may be on another back end. */
  entries(): LedgerEntry[] {
    return this.#store
      .list(LEDGER_DIR)
      .flatMap((name) => (name.endsWith('.json') && this.#store.readJson(`${LEDGER_DIR}/${name}`, entrySchema)) || [])
      .filter(({ choices }) => Object.entries(choices).every(([name, value]) => this.#settings.choices[name] === value))
  }
}

function pathOf({ kind, id, owner }: LedgerEntry): string {
  return `${LEDGER_DIR}/${sha256(`${kind}:${id}:${owner.machine}:${owner.pid}`).slice(0, 24)}.json`
}
