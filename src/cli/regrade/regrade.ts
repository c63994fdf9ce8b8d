import { dirname } from 'node:path'
import { MANIFEST_FILE } from '../../store/layout.ts'
import { lockRun } from '../../store/lock.ts'
import { type RunFolder, storedKeys } from '../../store/open.ts'
import { currentOwner } from '../../store/owner.ts'
import { shareOut } from '../pool/pool.ts'
import type { Regrade } from './share.ts'

/** Grades every stored trial with today's graders. A record that changes keeps its earlier verdict inside it. */
export async function regradeRun({ store, manifest }: RunFolder, file: string | undefined): Promise<Regrade> {
  const release = await lockRun(store)
  try {
    const whole = { dir: store.dir, manifest, file, owner: currentOwner(), items: storedKeys(store) }
    const shares = await shareOut('regradeShare', whole)
    // A task's new hash stands only when all its trials have the new grade.
    const graders = Object.entries(shares[0]?.graders ?? {}).filter(([id, hash]) =>
      shares.every((share) => share.graders[id] === hash),
    )
    const hashes = { ...manifest.hashes, graders: { ...manifest.hashes.graders, ...Object.fromEntries(graders) } }
    store.writeJson(MANIFEST_FILE, { ...manifest, hashes })

    return {
      regraded: shares.reduce((sum, { regraded }) => sum + regraded, 0),
      skipped: shares.reduce((sum, { skipped }) => sum + skipped, 0),
      changed: shares.flatMap(({ changed }) => changed).sort(byRecord),
      failed: shares.flatMap(({ failed }) => failed).sort(byRecord),
    }
  } finally {
    await release()
  }
}

/** Trial 2 comes before trial 10. */
function byRecord(x: { record: string }, y: { record: string }): number {
  const [a, b] = [dirname(x.record), dirname(y.record)]
  if (a !== b) return a < b ? -1 : 1
  return x.record.length - y.record.length || (x.record < y.record ? -1 : 1)
}
