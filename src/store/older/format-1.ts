import { splitToolName } from '../../agents/tool-names.ts'
import type { Transcript } from '../../agents/transcript.ts'
import { WHOLE } from '../../core/events.ts'
import type { TrialRecord } from '../../core/record.ts'
import { TOKEN_KINDS, totalTokens } from '../../core/tokens.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { objectIn } from '../../system/text/json.ts'
import type { WireEntry } from '../../tools/mcp/wire.ts'
import type { StoredWitnesses } from '../witnesses.ts'

/**
 * A record of format 1, with the fields of format 2 that follow from it. It keeps its version: its calls were timed by
 * the agent, and are never paired with those that the tap timed.
 */
export function upgradeFormat1(value: unknown): unknown {
  const record = objectIn(value)
  if (record.formatVersion !== 1) return value
  const [metrics, evidence] = [objectIn(record.metrics), objectIn(record.evidence)]
  const checks = objectIn(record.success).checks
  const isOverBudget = Array.isArray(checks) && checks.some((check) => objectIn(check).name === BUDGET_CHECK)
  const reason = evidence.timedOut
    ? 'The agent did not finish in time.'
    : isOverBudget
      ? "The agent reached the trial's budget."
      : null
  // Only a grader's throw can be mended by grading again. Format 1 also kept the evidence when a catalog was unreadable.
  const isGradable = record.status === 'completed' || String(record.error).startsWith('successCheck failed')
  return {
    agent: { name: 'claude-code', version: null },
    tokenCounting: record.script === null ? null : 'four characters a token',
    cause: record.status === 'completed' && reason ? 'agent' : null,
    ...record,
    metrics: upgradeMetrics(metrics),
    evidence:
      record.evidence && isGradable ? { ...(reason && { cutShort: { cause: 'agent', reason } }), ...evidence } : null,
    ...(Array.isArray(record.earlierGrades) && {
      earlierGrades: record.earlierGrades
        .map(objectIn)
        .map((grade) => ({ ...grade, metrics: upgradeMetrics(objectIn(grade.metrics)) })),
    }),
  }
}

const BUDGET_CHECK = "the agent finished within the trial's budget"

function upgradeMetrics(metrics: JsonObject): object {
  const { toolCalls } = metrics
  return {
    totalTokens: totalTokens(metrics),
    incidents: [],
    ...metrics,
    toolCalls: Array.isArray(toolCalls)
      ? toolCalls.map(objectIn).map((call) => ({
          ...splitToolName(String(call.name)),
          wireMs: null,
          resultBytes: null,
          failure: null,
          ...call,
        }))
      : toolCalls,
  }
}

/** Format 1 had no tap. It asked the server for its catalog after the trial, and that stands for the wire here. */
export function witnessesOfFormat1(record: TrialRecord, transcript: Transcript): StoredWitnesses {
  const { metrics, evidence } = record
  const catalog = evidence?.catalog
  const tools = Object.entries(catalog?.tools ?? {}).map(([name, description]) => ({
    name: splitToolName(name).tool,
    description,
  }))
  const server = splitToolName(Object.keys(catalog?.tools ?? {})[0] ?? '').server ?? record.experiment
  const entry = { type: 'message', atMs: 0, server, link: 0, bytes: 0 } as const
  const wire: WireEntry[] = [
    { ...entry, from: 'agent', message: { id: 0, method: 'initialize' } },
    { ...entry, from: 'server', message: { id: 0, result: { instructions: catalog?.instructions ?? '', tools } } },
  ]
  // The catalog was cut as the agent cuts it. Where there is none, what the model was told is unknown.
  const start = transcript.start && {
    ...transcript.start,
    passesOn: catalog && { instructions: WHOLE, descriptions: WHOLE },
  }
  const { turns, coldStartMs, transportFailures, totalCostUsd, providerWaitMs } = metrics
  const isUncounted = !metrics.inputTokens && !metrics.cachedInputTokens && !metrics.cacheCreationInputTokens
  const tokens = Object.fromEntries([...TOKEN_KINDS, 'totalTokens' as const].map((kind) => [kind, metrics[kind]]))
  return {
    // It counted the provider's waits in, and took a model that was cut short to have read all that it was sent.
    transcript: { ...transcript, start, waitedMs: 0, turns: null },
    wire,
    settled: { turns, coldStartMs, transportFailures, totalCostUsd, providerWaitMs, ...(isUncounted && tokens) },
  }
}
