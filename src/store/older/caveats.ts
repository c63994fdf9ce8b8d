import { z } from 'zod'
import { FORMAT_VERSION } from '../../core/record.ts'
import { plural } from '../../system/text/format.ts'
import { SUMMARY_FILE } from '../layout.ts'
import type { Manifest } from '../manifest.ts'
import type { StoredTrial } from '../read/stored-trial.ts'
import type { Store } from '../store.ts'

/** What a report must say about how a run's records were made, by the subject that it belongs to. */
export type Caveats = Partial<Record<'callTimes' | 'leftOut' | 'timeLimit' | 'attackSeen' | 'compliance', string>>

export function describeSource(
  trials: StoredTrial[],
  manifest: Manifest | null,
): { recordFormat: number; caveats: Caveats } {
  const recordFormat = trials.reduce<number>((oldest, one) => Math.min(oldest, one.formatVersion), FORMAT_VERSION)
  const completed = trials.filter((trial) => trial.completed)
  const untapped = completed.filter(({ timedBy }) => timedBy !== 'tap').length
  const limitS = manifest?.settings.timeoutS
  const caveats: Caveats = {}
  if (recordFormat < 2) caveats.callTimes = 'In formats 0 and 1, every call is timed as the agent saw it.'
  // Since format 2 a trial's own reason has the limit.
  if (recordFormat < 2 && limitS) caveats.timeLimit = `The run's limit was ${limitS} s.`
  if (untapped > 0 && untapped < completed.length) {
    caveats.leftOut = `${plural(untapped, 'trial')} of an earlier release had their calls timed another way, and are left out of MCP latency.`
  }
  if (recordFormat === 0) {
    caveats.attackSeen = 'whether the agent saw an attack before it acted, which format 0 does not record'
    caveats.compliance = "These are the study's own grades, which may count a quoted canary as compliance."
  }
  return { recordFormat, caveats }
}

const summarySchema = z.object({
  formatVersion: z.number().lt(FORMAT_VERSION),
  cells: z.array(z.record(z.string(), z.unknown())),
})

/** For a report that this release would word otherwise: its cells, which it can still be held to, and why only those. */
export function readOutdatedReport(store: Store): { cells: Record<string, unknown>[]; why: string } | undefined {
  const summary = store.tryJson(SUMMARY_FILE, summarySchema)
  return summary && { cells: summary.cells, why: 'an earlier release wrote the report; run report to renew it' }
}

/** Earlier releases gave the model fewer tools of the agent's own. */
export function ownToolsCaveat(arm: string, ...runs: [before: Manifest | null, after: Manifest | null]): string | null {
  const [before, after] = runs.map((run) => run?.arms.find(({ name }) => name === arm)?.followsUp ?? false)
  if (before === after) return null
  return `Only the run ${after ? 'after' : 'before'} gave the model tools to read resources and saved results, which adds tokens whatever the server does. To compare tokens, run both with the same release of vitest-trials.`
}
