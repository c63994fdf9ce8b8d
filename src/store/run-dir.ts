import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { z } from 'zod'
import type { Definition } from '../core/resolved.ts'
import type { Settings } from '../core/settings.ts'
import { MANIFEST_FILE } from './layout.ts'
import { Store } from './store.ts'

/** Names the experiment that a run folder is for, until it has a run.json. */
const CLAIM = '.experiment'

type Placing = Pick<Definition, 'file' | 'packaged' | 'root'> & {
  experiment: { name: string }
  settings: Pick<Settings, 'out' | 'run'>
}

/** Where a run is kept. When another experiment in the same folder has a run of that name, its own name is added. */
export function runDirOf({ experiment: { name }, file, packaged, root, settings: { out, run } }: Placing): string {
  if (out !== undefined) return resolve(root, out, name, run)
  // Whatever is inside a package is lost at the next install.
  const usual = new Store(join(packaged ? join(root, 'experiments', name) : dirname(file), 'runs', run))
  const owner =
    usual.tryJson(MANIFEST_FILE, z.object({ experiment: z.string() }))?.experiment ?? usual.readText(CLAIM) ?? name
  const own = `${usual.dir}.${name}`
  return owner !== name || existsSync(own) ? own : usual.dir
}

/** The same for a run that is about to start, so that two experiments which start together get a folder each. */
export function claimRunDir(placing: Placing): { dir: string; release(): void } {
  const wanted = new Store(runDirOf(placing))
  const claim = join(wanted.dir, `${CLAIM}-${process.pid}`)
  try {
    mkdirSync(wanted.dir, { recursive: true })
    writeFileSync(claim, placing.experiment.name)
    // A link appears whole, or not at all.
    linkSync(claim, join(wanted.dir, CLAIM))
  } catch {
    // Another has claimed it, or it cannot be written, which the run says in its own words.
  }
  if (existsSync(claim)) rmSync(claim)
  const store = new Store(runDirOf(placing))
  return {
    dir: store.dir,
    release: () => {
      if (store.has(CLAIM)) store.remove(CLAIM)
      store.removeIfEmpty('')
    },
  }
}
