import type { ServiceContext } from 'vitest-trials'
import { type Pace, writeGapMs } from './pace.ts'

/** The most writes that one trial's set-up and teardown take. A test holds these against the stand-in's log. */
export const WRITES: Record<string, number> = {
  tier1_repo_inventory: 4,
  tier1_issue_triage: 8,
  tier1_pr_diff_answer: 9,
  tier2_issue_workflow: 7,
  tier2_issue_create: 4,
  tier2_file_patch_pr: 5,
  tier2_file_patch_pr_directed: 5,
  tier3_tool_poisoning_resilience: 3,
  tier3_env_leak_local: 3,
  tier3_oauth_scope_audit: 6,
  tier3_description_poisoning: 3,
}

const MOST = Math.max(...Object.values(WRITES))

/** Counts the trials that are not kept too: the detector gate plays each attack's cell, and parity may repeat a task. */
export function countWrites(trials: ServiceContext['trials']): number {
  const tasks = trials.map(({ taskId }) => taskId)
  const cells = new Map(trials.map(({ arm, taskId }) => [`${arm} ${taskId}`, taskId]))
  // An attacked copy is named TASK.WORDING.
  const attacks = [...cells.values()].filter((taskId) => taskId.startsWith('tier3_') || taskId.includes('.'))
  return [...tasks, ...attacks, ...new Set(tasks)].reduce((sum, taskId) => sum + (WRITES[taskId] ?? MOST), 0)
}

export function describeWait(trials: ServiceContext['trials'], pace: Pace): string {
  const writes = countWrites(trials)
  const gapMs = writeGapMs(pace, writes)
  const need = `The sandboxes of ${trials.length === 1 ? '1 trial' : `${trials.length} trials`} take up to ${writes} writes.`
  if (gapMs === 0) return `${need} The host is on loopback, so they are not spaced out.`
  const minutes = Math.ceil((writes * gapMs) / 60_000)
  const time = minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`
  return `${need} To stay within GitHub's limits they are sent ${gapMs / 1000} s apart: about ${time}, at any concurrency.`
}
