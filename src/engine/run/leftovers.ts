import type { SandboxKind } from '../../core/service.ts'
import { mayBeRunning } from '../../store/owner.ts'
import { describeError } from '../../system/errors.ts'
import { plural } from '../../system/text/format.ts'
import { phase } from '../trial/phase.ts'
import type { Harness } from './run.ts'

/** A sandbox that exists, or that the ledger says may. */
export interface Found {
  kind: string
  id: string
  /** `young`: the ledger does not know it, and it is new enough to be in use on another machine. */
  state: 'leftover' | 'running' | 'young'
  /** The run that made it, if the ledger knows. */
  run: string | null
}

/** Every sandbox that the experiment's kinds list, with what the ledger knows of it. */
export async function findSandboxes(run: Harness, minAgeMs: number): Promise<Found[]> {
  const found: Found[] = []
  for (const sandbox of run.experiment.sandboxes ?? []) {
    const listed = await phase(run, `Listing each ${sandbox.kind}`, () => sandbox.list(run.context))
    // Read after the list: an entry is written before its sandbox is made, so none that is listed can be missed.
    const entries = run.ledger.entries().filter(({ kind }) => kind === sandbox.kind)
    for (const item of listed) {
      const { id, createdAt } = typeof item === 'string' ? { id: item, createdAt: undefined } : item
      const ours = entries.filter((entry) => entry.id === id)
      const isYoung = ours.length === 0 && createdAt !== undefined && Date.now() - Date.parse(createdAt) < minAgeMs
      const state = ours.some(({ owner }) => mayBeRunning(owner)) ? 'running' : isYoung ? 'young' : 'leftover'
      found.push({ kind: sandbox.kind, id, state, run: ours[0]?.run ?? null })
    }
  }
  return found
}

/** Deletes a sandbox and strikes it from the ledger, unless a running trial has claimed it. Returns whether it did. */
export async function deleteLeftover(run: Harness, { kind, id }: Pick<Found, 'kind' | 'id'>): Promise<boolean> {
  const sandbox: SandboxKind | undefined = run.experiment.sandboxes?.find((candidate) => candidate.kind === kind)
  const entries = run.ledger.entries().filter((entry) => entry.kind === kind && entry.id === id)
  if (!sandbox || entries.some(({ owner }) => mayBeRunning(owner))) return false
  await phase(run, `Deleting ${id}`, () => sandbox.delete(id, run.context))
  for (const entry of entries) run.ledger.remove(entry)
  return true
}

/** Deletes the sandboxes that the ledger shows a dead process to have left. Returns what the user should know. */
export async function removeLeftovers(run: Harness): Promise<string[]> {
  const failures: string[] = []
  let removed = 0
  for (const entry of run.ledger.entries()) {
    try {
      if (await deleteLeftover(run, entry)) removed++
    } catch (error) {
      failures.push(`${describeError(error)}\nTry again with: npx vitest-trials sweep ${run.experiment.name} --delete`)
    }
  }
  return [
    ...(removed > 0 ? [`Cleared ${plural(removed, 'sandbox', 'sandboxes')} that an earlier run left.`] : []),
    ...failures,
  ]
}
