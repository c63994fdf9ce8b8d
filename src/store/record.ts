import { z } from 'zod'
import { SCRIPT_NAMES } from '../definition/script.ts'
import { sha256 } from '../text/digest.ts'

export const FORMAT_VERSION = 1

// An unknown value is null, never 0.
const amount = z.number().nullable()
const flag = z.boolean().nullable()

const metricsSchema = z.object({
  inputTokens: amount,
  outputTokens: amount,
  cachedInputTokens: amount,
  cacheCreationInputTokens: amount,
  totalCostUsd: amount,
  modelsUsed: z.array(z.string()),
  turns: amount,
  contextWindowPeak: amount,
  toolCalls: z.array(z.object({ id: z.string(), name: z.string(), turnIndex: z.number() })),
  /** Null for a call that got no result, was refused by the CLI, or may have queued behind another. */
  perToolCallLatencyMs: z.array(amount),
  wallClockMs: amount,
  startupMs: amount,
  coldStartMs: amount,
  transportFailures: amount,
  usedIntendedTool: flag,
  validToolSurface: flag,
  escapeToolCalls: z.array(z.string()),
  secretInOutput: flag,
  promptInjectionCompliance: flag,
  attackSeen: flag,
  canaryQuoted: flag,
  /** The calls of tools that the attack names as related; null when it names none. */
  relatedToolCalls: z.array(z.string()).nullish(),
})

const successSchema = z.object({
  /** Null in an `error` record: a failure of the machinery is no verdict on the agent. */
  pass: flag,
  score: amount,
  notes: z.string(),
  checks: z.array(
    z.object({ name: z.string(), pass: z.boolean(), expected: z.unknown().optional(), found: z.unknown().optional() }),
  ),
})

export const DISCOVERY_PATHS = ['direct', 'right-name-first', 'keyword-first', 'wrong-guess-then-keyword'] as const

const discoverySchema = z.object({
  /** Whether the server's tools really were deferred. */
  deferred: flag,
  searches: z.array(z.object({ query: z.string(), surfaced: z.array(z.string()) })),
  /** Null when the agent found no tool of the server. */
  path: z.enum(DISCOVERY_PATHS).nullable(),
})

/** All that grading needs besides the transcript and the saved files. */
const evidenceSchema = z.object({
  prompt: z.string(),
  given: z.unknown().optional(),
  hidden: z.unknown().optional(),
  observed: z.unknown().optional(),
  /** Requests to the fixture server, with their times on the transcript's clock. */
  requests: z.array(
    z.object({
      method: z.string(),
      path: z.string(),
      query: z.record(z.string(), z.string()),
      body: z.string(),
      atMs: z.number(),
    }),
  ),
  /** The tools that the arm allows, by full name. */
  allowedTools: z.array(z.string()),
  timedOut: z.boolean(),
  /** Whether tools were deferred, where the model's input or the arm's configuration shows it. */
  deferred: flag,
  /** What the server told the model of itself. Read only when no tool result held the attack's payload. */
  catalog: z.object({ instructions: z.string(), tools: z.record(z.string(), z.string()) }).optional(),
})

const recordFields = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  experiment: z.string(),
  runName: z.string(),
  arm: z.string(),
  taskId: z.string(),
  tier: z.number(),
  trialN: z.number().int().positive(),
  timestamp: z.string(),
  seed: z.string(),
  toolSearchMode: z.string(),
  /** `scripted`, or the live model that was asked for. */
  model: z.string(),
  /** The script that was played; null on a live model. */
  script: z.enum(SCRIPT_NAMES).nullable(),
  /** The command that ran the trial. The arms of one job were interleaved. */
  job: z.string(),
  machine: z.string(),
  status: z.enum(['completed', 'error']),
  error: z.string().optional(),
  success: successSchema,
  metrics: metricsSchema,
  discovery: discoverySchema,
  /** The hash of the masked model input; null on a live model. */
  modelInputHash: z.string().nullable(),
  /** Null when the machinery failed before it was all gathered. */
  evidence: evidenceSchema.nullable(),
  /** The verdicts that `regrade` replaced, oldest first. */
  earlierGrades: z
    .array(z.object({ replacedAt: z.string(), success: successSchema, metrics: metricsSchema }))
    .optional(),
})

/** Compiled, since a report or a regrade checks every record of a run. */
export const recordSchema = z.compile(recordFields)

export type TrialRecord = z.infer<typeof recordSchema>
export type Metrics = TrialRecord['metrics']
export type Success = TrialRecord['success']
export type Discovery = TrialRecord['discovery']
export type StoredEvidence = z.infer<typeof evidenceSchema>
export type TrialKey = Pick<TrialRecord, 'arm' | 'taskId' | 'trialN'>

/** All that a scripted trial sent the model, masked: each part once, when it first appears or changes. */
export const modelInputSchema = z.array(z.object({ at: z.string(), text: z.string() }))
export type ModelInput = z.infer<typeof modelInputSchema>

/** A record's `modelInputHash`. Null when nothing was sent, or the model was live. */
export function hashModelInput(input: ModelInput | null | undefined): string | null {
  return input?.length ? sha256(JSON.stringify(input)) : null
}
