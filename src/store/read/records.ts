import type { Dirent } from 'node:fs'
import type { z } from 'zod'
import { FORMAT_VERSION } from '../../core/record.ts'
import { TOKEN_KINDS } from '../../core/tokens.ts'
import { describeError } from '../../system/errors.ts'
import { parseJson } from '../../system/text/json.ts'
import { RESULTS_DIR, trialPaths } from '../layout.ts'
import { format0Schema, trialOfFormat0 } from '../older/format-0.ts'
import { recordSchema } from '../record.ts'
import type { Store } from '../store.ts'
import { type StoredTrial, trialOf } from './stored-trial.ts'

const AMOUNTS = [...TOKEN_KINDS, 'costUsd', 'uncachedCostUsd', 'wallClockMs', 'providerWaitMs', 'startupMs'] as const

/** A file that is left out of every figure. */
export interface Unreadable {
  path: string
  reason: string
}

/** The records under `<prefix>results/`. Files that are no records are added to `unreadable`. */
export function readRecords(store: Store, prefix: string, unreadable: Unreadable[]): StoredTrial[] {
  const trials: StoredTrial[] = []
  for (const path of recordPaths(store, `${prefix}${RESULTS_DIR}`, 2)) {
    const trial = readRecord(store, path)
    if (typeof trial === 'string') unreadable.push({ path, reason: trial })
    else if (hasNegativeAmount(trial)) unreadable.push({ path, reason: 'It holds a negative count, cost or time.' })
    else if (path === prefix + trialPaths(trial).record) trials.push(trial)
    // A copy would count its trial twice.
    else unreadable.push({ path, reason: `It is misplaced: its content belongs at ${trialPaths(trial).record}.` })
  }
  return trials
}

/** A folder's entries, without the hidden ones that editors and half-done writes leave. */
export function entriesOf(store: Store, path: string): Dirent[] {
  return store.entries(path).filter(({ name }) => !name.startsWith('.'))
}

/** Stops above the agents' own files, which can be JSON too and can be many. */
function recordPaths(store: Store, folder: string, depth: number): string[] {
  return entriesOf(store, folder).flatMap((entry) => {
    const path = `${folder}/${entry.name}`
    if (entry.name.endsWith('.json') && !entry.isDirectory()) return [path]
    return depth > 0 ? recordPaths(store, path, depth - 1) : []
  })
}

/** The trial, or why the file holds none. */
function readRecord(store: Store, path: string): StoredTrial | string {
  let value: unknown
  try {
    value = parseJson(store.readText(path) ?? '')
  } catch (error) {
    return `It cannot be read: ${describeError(error).split(',')[0]}.`
  }
  if (value === undefined) return 'It is torn, or not JSON.'
  const version = typeof value === 'object' && value !== null && 'formatVersion' in value ? value.formatVersion : 0
  if (typeof version === 'number' && version > FORMAT_VERSION) {
    return `It has format ${version}, and this version reads up to ${FORMAT_VERSION}. Update vitest-trials.`
  }
  if (version === 0) {
    const parsed = format0Schema.safeParse(value)
    return parsed.success ? trialOfFormat0(parsed.data) : firstIssue(parsed.error)
  }
  const parsed = recordSchema.safeParse(value)
  if (!parsed.success) return firstIssue(parsed.error)
  if (parsed.data.status === 'completed' && parsed.data.success.pass === null) {
    return 'It is completed, but has no grade.'
  }
  return trialOf(parsed.data)
}

function hasNegativeAmount(trial: StoredTrial): boolean {
  return (
    AMOUNTS.some((field) => (trial[field] ?? 0) < 0) ||
    trial.calls.some(({ ms, mcpMs }) => Math.min(ms ?? 0, mcpMs ?? 0) < 0)
  )
}

function firstIssue({ issues: [issue] }: z.ZodError): string {
  return `It is no trial record (${issue?.path.join('.') || 'top level'}: ${issue?.message}).`
}
