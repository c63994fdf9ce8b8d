import { totalTokens } from '../core/tokens.ts'
import type { JsonObject } from '../system/text/json.ts'
import { objectIn } from '../system/text/json.ts'
import { readOldToolName } from './old-tool-name.ts'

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
          ...readOldToolName(String(call.name)),
          wireMs: null,
          resultBytes: null,
          failure: null,
          ...call,
        }))
      : toolCalls,
  }
}
