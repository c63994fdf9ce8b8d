import { basename, dirname } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { sum } from 'd3-array'
import { findDifferences } from '../../engine/changes/differences.ts'
import { MANIFEST_FILE } from '../../store/layout.ts'
import { lockRun } from '../../store/lock.ts'
import type { Fingerprint, Manifest } from '../../store/manifest.ts'
import { whyIncomparable } from '../../store/older/manifest.ts'
import { type RunFolder, storedKeys } from '../../store/open.ts'
import { currentOwner } from '../../store/owner.ts'
import { listSome } from '../../system/text/format.ts'
import { shareOut } from '../pool/pool.ts'
import type { Regrade } from './share.ts'

/** Grades every stored trial with today's graders. A record that changes keeps its earlier verdict inside it. */
export async function regradeRun(
  { store, manifest }: RunFolder,
  file: string | undefined,
): Promise<Regrade & { isReportStale: boolean }> {
  const release = await lockRun(store)
  try {
    const whole = { dir: store.dir, manifest, file, owner: currentOwner(), items: storedKeys(store) }
    const shares = await shareOut('regradeShare', whole)
    const result = {
      regraded: sum(shares, ({ regraded }) => regraded),
      skipped: sum(shares, ({ skipped }) => skipped),
      changed: shares.flatMap(({ changed }) => changed).sort(byRecord),
      failed: shares.flatMap(({ failed }) => failed).sort(byRecord),
    }
    const noted = shares[0] ? noteRegrade(manifest, shares[0], result) : manifest
    if (!isDeepStrictEqual(noted, manifest)) store.writeJson(MANIFEST_FILE, noted)
    return { ...result, isReportStale: result.changed.length > 0 || noted.edits.length > manifest.edits.length }
  } finally {
    await release()
  }
}

/** A task's new checks stand only when all its trials have the new grade. */
function noteRegrade(
  manifest: Manifest,
  { fingerprint: now, source }: { fingerprint: Fingerprint; source: string },
  { changed, failed }: Regrade,
): Manifest {
  const { fingerprint: stored } = manifest
  const isAmong = (some: { record: string }[], id: string): boolean =>
    some.some(({ record }) => basename(dirname(record)) === id)
  // Without hashes to compare, only a grade that changed shows that the checks did.
  const isComparable = whyIncomparable(manifest) === null
  const renewed = Object.entries(now.checks).filter(
    ([id]) => id in stored.checks && !isAmong(failed, id) && (isComparable || isAmong(changed, id)),
  )
  const fingerprint = { ...stored, checks: { ...stored.checks, ...Object.fromEntries(renewed) } }
  if (!isComparable || failed.length > 0) return { ...manifest, fingerprint }
  const differences = findDifferences(manifest, { ...manifest, definition: source, fingerprint: now })
  const edited = differences.flatMap(({ kind, subject }) => (kind === 'file' ? subject : []))
  const edit = `The run was graded again after an edit to ${listSome(edited, 10)}. Its trials ran before that edit.`
  return {
    ...manifest,
    fingerprint: isDeepStrictEqual(now.files, stored.regradedWith ?? stored.files)
      ? fingerprint
      : { ...fingerprint, regradedWith: now.files },
    edits: [...new Set([...manifest.edits, ...(edited.length > 0 ? [edit] : [])])],
  }
}

/** Trial 2 comes before trial 10. */
function byRecord(x: { record: string }, y: { record: string }): number {
  const [a, b] = [dirname(x.record), dirname(y.record)]
  if (a !== b) return a < b ? -1 : 1
  return x.record.length - y.record.length || (x.record < y.record ? -1 : 1)
}
