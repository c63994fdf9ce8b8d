import { join } from 'node:path'
import { lock } from 'proper-lockfile'
import { hasCode, UsageError } from '../system/errors.ts'
import { currentOwner, isOnThisMachine, mayBeRunning, ownerSchema } from './owner.ts'
import type { Store } from './store.ts'

const LOCK = '.lock'
const OWNER = '.lock-owner.json'

/** A holder renews its lock every second. One that was killed cannot, so its lock is taken over after this long. */
const STALE_MS = 3000

/** Keeps other processes out of a run folder, and returns the release. */
export async function lockRun(store: Store): Promise<() => Promise<void>> {
  const refuse = (who: string): UsageError =>
    new UsageError(
      `${who} is working on this run. Wait for it, or choose another TRIALS_RUN.\nIf that process is gone, delete ${join(store.dir, OWNER)}`,
    )
  // A process that is suspended or busy does not renew its lock either, and must keep it.
  const holder = store.tryJson(OWNER, ownerSchema)
  if (holder && isOnThisMachine(holder) && mayBeRunning(holder)) throw refuse(`Process ${holder.pid}`)

  store.requireWritable()
  const release = await lock(store.dir, {
    lockfilePath: join(store.dir, LOCK),
    stale: STALE_MS,
    update: 1000,
    retries: { retries: 25, factor: 1, minTimeout: 200 },
    // It was deleted by hand. The default would end the process.
    onCompromised: () => {},
  }).catch((error) => {
    throw hasCode(error, 'ELOCKED') ? refuse('Another process') : error
  })
  store.writeJson(OWNER, currentOwner())
  return async () => {
    store.remove(OWNER)
    await release().catch(() => {})
  }
}
