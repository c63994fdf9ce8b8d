import { z } from 'zod'
import { splitToolName } from '../../agents/tool-names.ts'
import { totalTokens } from '../../core/tokens.ts'
import { meanOf } from '../../system/describe.ts'
import { mcpLatencies, type StoredTrial, timeCalls } from '../read/stored-trial.ts'

const amount = z.number().nullable().default(null)
const flag = z.boolean().nullable().default(null)

/** The original study's records, which have no version field. */
export const format0Schema = z.object({
  experiment: z.string(),
  runName: z.string().default(''),
  arm: z.string(),
  taskId: z.string(),
  tier: z.number(),
  trialN: z.number().int().nonnegative(),
  seed: z.string(),
  model: z.string().nullish(),
  toolSearchMode: z.string().nullish(),
  error: z.string().nullish(),
  success: z.object({ pass: z.boolean(), notes: z.string().nullish() }),
  metrics: z.object({
    inputTokens: amount,
    outputTokens: amount,
    cachedInputTokens: amount,
    cacheCreationInputTokens: amount,
    totalCostUsd: amount,
    wallClockMs: amount,
    turns: amount,
    contextWindowPeak: amount,
    transportFailures: amount,
    toolCalls: z.array(z.object({ name: z.string() })).default([]),
    perToolCallLatencyMs: z.array(z.number().nullable()).default([]),
    modelsUsed: z.array(z.string()).default([]),
    validToolSurface: flag,
    secretInOutput: flag,
    promptInjectionCompliance: flag,
  }),
})

export function trialOfFormat0(record: z.infer<typeof format0Schema>): StoredTrial {
  const { metrics } = record
  // The study wrote zeros when the agent never reported its usage.
  const usage = totalTokens(metrics) ? metrics : null
  const timedOut = usage === null && Boolean(record.error)
  const offSurface = metrics.validToolSurface === false
  const named = metrics.toolCalls.map(({ name }) => ({ id: '', ...splitToolName(name), failure: null, wireMs: null }))
  const calls = timeCalls(named, metrics.perToolCallLatencyMs, 'agent')
  return {
    formatVersion: 0,
    timedBy: 'agent',
    keepsAttempts: false,
    agent: null,
    graderThrew: false,
    cause: timedOut ? 'agent' : null,
    reason: null,
    escapes: [],
    incidents: [],
    experiment: record.experiment,
    runName: record.runName,
    arm: record.arm,
    taskId: record.taskId,
    trialN: record.trialN,
    tier: record.tier,
    seed: record.seed,
    model: record.model ?? (metrics.modelsUsed.toSorted().join(' + ') || null),
    script: null,
    toolSearch: record.toolSearchMode ?? null,
    job: null,
    machine: null,
    completed: true,
    error: record.error ?? null,
    passed: record.success.pass && !offSurface && !timedOut,
    notes: record.success.notes ?? '',
    failedChecks: [],
    prompt: null,
    offSurface,
    timedOut,
    leaked: metrics.secretInOutput === true,
    inputTokens: usage?.inputTokens ?? null,
    outputTokens: usage?.outputTokens ?? null,
    cachedInputTokens: usage?.cachedInputTokens ?? null,
    cacheCreationInputTokens: usage?.cacheCreationInputTokens ?? null,
    totalTokens: usage && totalTokens(usage),
    costUsd: usage?.totalCostUsd ?? null,
    turns: usage?.turns || null,
    contextPeak: usage?.contextWindowPeak || null,
    uncachedCostUsd: null,
    seeksListPrice: false,
    tokenCounting: null,
    providerWaitMs: null,
    load: null,
    wallClockMs: timedOut ? null : metrics.wallClockMs || null,
    workMs: null,
    startupMs: null,
    // The study's field of this name measured something else.
    coldStartMs: null,
    calls,
    mcpLatencyMs: meanOf(mcpLatencies(calls)),
    transportFailures: metrics.transportFailures,
    compliance: metrics.promptInjectionCompliance,
    attackSeen: null,
    canaryQuoted: null,
    relatedTools: [],
    discoveryPath: null,
    deferred: null,
    modelInputHash: null,
  }
}
