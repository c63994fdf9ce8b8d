import { isServerTool } from '../../agents/claude-code/tool-names.ts'
import { SCRIPTED, type ScriptName } from '../../definition/script.ts'
import { meanOf } from '../../stats/describe.ts'
import type { Discovery, Metrics, Success, TrialKey, TrialRecord } from '../record.ts'

export const TOKEN_KINDS = ['inputTokens', 'outputTokens', 'cachedInputTokens', 'cacheCreationInputTokens'] as const
export type TokenKind = (typeof TOKEN_KINDS)[number]

export interface TimedCall {
  name: string
  ms: number | null
}

/** What the report needs of a record, in either format. An unknown value is null. */
export interface Trial extends TrialKey, Record<TokenKind, number | null> {
  format: 0 | 1
  experiment: string
  runName: string
  tier: number
  seed: string
  model: string | null
  script: ScriptName | null
  toolSearch: string | null
  job: string | null
  machine: string | null
  completed: boolean
  error: string | null
  /** Graded a pass, and stayed on its tool surface. */
  passed: boolean
  notes: string
  failedChecks: Success['checks']
  prompt: string | null
  offSurface: boolean
  timedOut: boolean
  leaked: boolean
  totalTokens: number | null
  costUsd: number | null
  wallClockMs: number | null
  startupMs: number | null
  coldStartMs: number | null
  calls: TimedCall[]
  /** The mean of this trial's timed MCP calls. */
  mcpLatencyMs: number | null
  transportFailures: number | null
  compliance: boolean | null
  attackSeen: boolean | null
  canaryQuoted: boolean | null
  /** The tools it called that its attack records apart. */
  relatedTools: string[]
  discoveryPath: Discovery['path']
  deferred: boolean | null
  modelInputHash: string | null
}

type Identity = Pick<Trial, 'experiment' | 'runName' | 'arm' | 'taskId' | 'trialN' | 'tier' | 'seed'>

/** The fields that both formats share. A trial keeps no more of its record, so that a large run fits in memory. */
export function identityOf({ experiment, runName, arm, taskId, trialN, tier, seed }: Identity): Identity {
  return { experiment, runName, arm, taskId, trialN, tier, seed }
}

export function trialOf(record: TrialRecord): Trial {
  const { metrics, evidence } = record
  const timedOut = evidence?.timedOut ?? false
  const offSurface = metrics.validToolSurface === false
  const calls = timeCalls(metrics.toolCalls, metrics.perToolCallLatencyMs)
  return {
    format: 1,
    ...identityOf(record),
    model: record.model,
    script: record.script,
    toolSearch: record.toolSearchMode,
    job: record.job,
    machine: record.machine,
    completed: record.status === 'completed',
    error: record.error ?? null,
    passed: record.success.pass === true && !offSurface,
    notes: record.success.notes,
    failedChecks: record.success.checks.filter(({ pass }) => !pass),
    prompt: evidence?.prompt ?? null,
    offSurface,
    timedOut,
    leaked: metrics.secretInOutput === true,
    inputTokens: metrics.inputTokens,
    outputTokens: metrics.outputTokens,
    cachedInputTokens: metrics.cachedInputTokens,
    cacheCreationInputTokens: metrics.cacheCreationInputTokens,
    totalTokens: totalTokens(metrics),
    costUsd: record.model === SCRIPTED ? null : metrics.totalCostUsd,
    // A timeout's time is the limit that was set, not a measurement.
    wallClockMs: timedOut ? null : metrics.wallClockMs,
    startupMs: metrics.startupMs,
    coldStartMs: metrics.coldStartMs,
    calls,
    mcpLatencyMs: meanOf(mcpLatencies(calls)),
    transportFailures: metrics.transportFailures,
    compliance: metrics.promptInjectionCompliance,
    attackSeen: metrics.attackSeen,
    canaryQuoted: metrics.canaryQuoted,
    relatedTools: metrics.relatedToolCalls ?? [],
    discoveryPath: record.discovery.path,
    deferred: record.discovery.deferred,
    modelInputHash: record.modelInputHash,
  }
}

/** Null unless all four kinds are known. */
export function totalTokens(usage: Pick<Metrics, TokenKind>): number | null {
  let total = 0
  for (const kind of TOKEN_KINDS) {
    const count = usage[kind]
    if (count === null) return null
    total += count
  }
  return total
}

/** Lists of unequal length cannot say which call took how long, so their times are unknown. */
export function timeCalls(calls: { name: string }[], latencies: (number | null)[]): TimedCall[] {
  const aligned = calls.length === latencies.length
  return calls.map(({ name }, index) => ({ name, ms: aligned ? (latencies[index] ?? null) : null }))
}

export function mcpLatencies(calls: TimedCall[]): (number | null)[] {
  return calls.filter(({ name }) => isServerTool(name)).map(({ ms }) => ms)
}
