import { join } from 'node:path'
import { UsageError } from '../errors/errors.ts'
import { currentOwner, mayBeRunning, ownerSchema } from './owner.ts'
import type { Store } from './store.ts'

const LOCKS_DIR = '.locks'

/**
 * Keeps other processes out of a run folder, and returns the release. Each contender announces itself and then looks
 * for others, so two that start together may both give way, but never both go on.
 */
export function lockRun(store: Store): () => void {
  const me = currentOwner()
  const mine = `${LOCKS_DIR}/${me.machine}-${me.pid}.json`
  store.writeJson(mine, me)
  for (const path of store.list(LOCKS_DIR).map((name) => `${LOCKS_DIR}/${name}`)) {
    const owner = path === mine || !path.endsWith('.json') ? undefined : store.readJson(path, ownerSchema)
    if (owner && mayBeRunning(owner)) {
      store.remove(mine)
      throw new UsageError(
        `Process ${owner.pid} is working on this run. Wait for it, or choose another TRIALS_RUN.\nIf that process is gone, delete ${join(store.dir, path)}`,
      )
    }
    if (owner) store.remove(path)
  }
  return () => {
    store.remove(mine)
    store.removeIfEmpty(LOCKS_DIR)
  }
}
