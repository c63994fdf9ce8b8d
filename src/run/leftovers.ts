import { describeError } from '../experiment/errors.ts'
import { mayBeRunning } from '../store/owner.ts'
import { phase } from '../trial/phase.ts'
import type { Rig } from '../trial/rig.ts'

/** Deletes the sandboxes that the ledger shows a dead process to have left. Returns a line on each. */
export async function removeLeftovers(rig: Rig): Promise<string[]> {
  const { plan, ledger, context } = rig
  const leftovers = ledger.entries().filter(({ owner }) => !mayBeRunning(owner))
  const lines: string[] = []
  for (const sandbox of plan.experiment.sandboxes ?? []) {
    const entries = leftovers.filter(({ kind }) => kind === sandbox.kind)
    if (entries.length === 0) continue
    try {
      const existing = await phase(rig, 'list', () => sandbox.list(context))
      for (const entry of entries) {
        // A list can lag behind a sandbox's making, so one that it lacks is deleted too.
        await phase(rig, `Deleting ${entry.id}`, () => sandbox.delete(entry.id, context))
        ledger.remove(entry)
        if (existing.includes(entry.id))
          lines.push(`Deleted ${entry.kind} ${entry.id}, which run "${entry.run}" left behind.`)
      }
    } catch (error) {
      lines.push(`Leftovers of kind ${sandbox.kind} remain. ${describeError(error)}`)
    }
  }
  return lines
}
