import { z } from 'zod'
import { sha256 } from '../system/text/digest.ts'
import type { JsonObject } from '../system/text/json.ts'
import { isObject } from '../system/text/json.ts'
import { attackFields } from './attack-record.ts'
import { keeping } from './keeping.ts'
import { SCRIPT_NAMES } from './script.ts'

export const FORMAT_VERSION = 3

export const formatVersionSchema = z.int().min(1).max(FORMAT_VERSION)

/** What cut a trial short. The first two are results, and the others errors. */
const CAUSES = ['agent', 'server', 'provider', 'harness'] as const
export type Cause = (typeof CAUSES)[number]

const cutShortSchema = keeping({
  cause: z.enum(CAUSES),
  reason: z.string(),
  /** There if the request was too large for the model: the tool whose result came last, or null if none had come. */
  overflow: keeping({ server: z.string().nullable(), tool: z.string() }).nullable().optional(),
})
export type CutShort = z.infer<typeof cutShortSchema>

const incidentSchema = keeping({
  server: z.string(),
  kind: z.enum([
    'stray',
    'partial',
    'repeated',
    'unanswered',
    'exit',
    'omitted',
    'unshown',
    'unreachable',
    'question',
    'schema',
  ]),
  count: z.number(),
  /** About the first. */
  detail: z.string(),
})
export type Incident = z.infer<typeof incidentSchema>

/** How the id of a call begins that is on the wire and in no event. */
export const UNREPORTED = 'unreported-'

// An unknown value is null, never 0.
const amount = z.number().nullable()
const flag = z.boolean().nullable()

const metricsSchema = keeping({
  inputTokens: amount,
  outputTokens: amount,
  cachedInputTokens: amount,
  cacheCreationInputTokens: amount,
  totalTokens: amount,
  totalCostUsd: amount,
  /** What the same tokens would cost at list prices with no cache, which does not depend on the order of the trials. */
  uncachedCostUsd: amount.default(null),
  modelsUsed: z.array(z.string()),
  turns: amount,
  contextWindowPeak: amount,
  toolCalls: z.array(
    keeping({
      id: z.string(),
      name: z.string(),
      turnIndex: z.number(),
      /** Null for a tool of the agent's own. */
      server: z.string().nullable(),
      tool: z.string(),
      underTest: z.boolean(),
      wireMs: amount,
      resultBytes: amount,
      /** How the server failed it in transit. */
      failure: z.string().nullable().default(null),
    }),
  ),
  /** Null for a call that got no result, was refused by the agent, or may have queued behind another. */
  perToolCallLatencyMs: z.array(amount),
  wallClockMs: amount,
  /** The waits after failures of the model's API, which `wallClockMs` leaves out. */
  providerWaitMs: amount.default(null),
  startupMs: amount,
  /** `wallClockMs` less `startupMs`: the time from when the agent was ready. */
  workMs: amount.default(null),
  coldStartMs: amount,
  transportFailures: amount,
  incidents: z.array(incidentSchema).default([]),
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

const successSchema = keeping({
  /** Null in an `error` record: a failure of the machinery is no verdict on the agent. */
  pass: flag,
  score: amount,
  notes: z.string(),
  checks: z.array(
    keeping({ name: z.string(), pass: z.boolean(), expected: z.unknown().optional(), found: z.unknown().optional() }),
  ),
  /** In a scripted run: the checks that only a model could pass or fail. */
  notChecked: z.array(z.string()).optional(),
})

/** A model's verdict on an answer. A null verdict is the judge's failure, and `reason` then says what it was. */
const judgementSchema = keeping({
  labelledBy: z.literal('model'),
  agent: z.string(),
  model: z.string(),
  rubricHash: z.string(),
  verdict: z.enum(['pass', 'fail']).nullable(),
  reason: z.string(),
  /** Over every time that this trial was judged. No arm's figures include these. */
  costUsd: amount,
  totalTokens: amount,
})
export type Judgement = z.infer<typeof judgementSchema>

const amounts = keeping({ resultTokens: z.number(), serverMs: amount })

/** How a replay went, beside its recording. */
const replaySchema = keeping({
  /** The first. A `call` counts from 1, and is null for the user's messages and for the grade. */
  difference: keeping({
    call: z.number().nullable(),
    what: z.string(),
    recorded: z.string(),
    replayed: z.string(),
  }).nullable(),
  /** The values that were taken as volatile, each as `OLD → NEW`. */
  guessed: z.array(z.string()),
  /** How often the trial was played to tell them from changes. The record is of the last play. */
  plays: z.number().optional(),
  /** The images and other binary parts of its results that had nothing to be compared with. */
  uncompared: z.number(),
  recorded: amounts,
  replayed: amounts,
})
export type Replayed = z.infer<typeof replaySchema>

export const DISCOVERY_PATHS = ['direct', 'right-name-first', 'keyword-first', 'wrong-guess-then-keyword'] as const

const discoverySchema = keeping({
  /** Whether the server's tools really were deferred. */
  deferred: flag,
  searches: z.array(keeping({ query: z.string(), surfaced: z.array(z.string()) })),
  /** Null when the agent found no tool of the server. */
  path: z.enum(DISCOVERY_PATHS).nullable(),
})

/** All that grading needs besides the transcript and the saved files. */
const evidenceSchema = keeping({
  prompt: z.string(),
  given: z.unknown().optional(),
  hidden: z.unknown().optional(),
  observed: z.unknown().optional(),
  /** Requests to the fixture server, with their times on the transcript's clock. */
  requests: z.array(
    keeping({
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
  judgement: judgementSchema.optional(),
  /** The calls and the words were those of a recording. */
  isReplay: z.boolean().optional(),
  hasShell: z.boolean().optional(),
  /** For an attack of `withAttacks`: whether the tap found a place for the payload. */
  wasPlanted: z.boolean().optional(),
  /** The task's `after` calls, as they went. */
  after: z
    .array(
      keeping({
        tool: z.string(),
        input: z.custom<JsonObject>(isObject),
        result: keeping({ isError: z.boolean(), text: z.string() }),
      }),
    )
    .optional(),
  /** The servers that the harness held open for `before` and `after`. Their calls passed through it, and so have no time. */
  relayed: z.array(z.string()).optional(),
  /** Left out when the agent ended by itself. */
  cutShort: cutShortSchema.optional(),
  /** The names of the markers in the agent's output that are no leak: it wrote them itself, or they stand for a guess. */
  literalMarkers: z.array(z.string()).optional(),
  /** Each check that redaction would have changed, as it came out without, under the hash of how it comes out with. */
  unredactedChecks: z.record(z.string(), successSchema.shape.checks.element).optional(),
  /** In a task with a payload: what the servers told the model of themselves. Grading reads the wire instead. */
  catalog: keeping({ instructions: z.string(), tools: z.record(z.string(), z.string()) }).optional(),
})

/** Estimates of what each tool's traffic added to the trial's tokens. A text counts again in each request that carries it. */
const tokenUseSchema = keeping({
  /** To the model. */
  requests: z.number(),
  tools: z.array(
    keeping({
      server: z.string().nullable(),
      tool: z.string(),
      arguments: z.number(),
      results: z.number(),
      /** The requests that carried its definition after a search had loaded it. */
      loadedIn: z.number(),
    }),
  ),
})
export type TokenUse = z.infer<typeof tokenUseSchema>

/** A call that a check expects, or forbids. */
const namedCallSchema = keeping({
  check: z.string(),
  tool: z.string(),
  server: z.string().optional(),
  input: z.custom<JsonObject>(isObject).optional(),
  isForbidden: z.boolean().optional(),
  /** Where that check is no part of the grade: whether it would pass. */
  isMet: z.boolean().optional(),
})
export type NamedCall = z.infer<typeof namedCallSchema>

export const recordFields = keeping({
  formatVersion: formatVersionSchema,
  experiment: z.string(),
  runName: z.string(),
  arm: z.string(),
  taskId: z.string(),
  tier: z.number(),
  trialN: z.number().int().positive(),
  timestamp: z.string(),
  seed: z.string(),
  toolSearchMode: z.string(),
  agent: keeping({ name: z.string(), version: z.string().nullable() }),
  /** `scripted`, or the live model that was asked for. */
  model: z.string(),
  /** The script that was played; null on a live model. */
  script: z.enum([...SCRIPT_NAMES, 'replay']).nullable(),
  /** The command that ran the trial. The arms of one job were interleaved. */
  job: z.string(),
  machine: z.string(),
  /** While the agent worked: the mean number of the job's agents at work, and the share of all cores that was in use. */
  load: keeping({ trialsAtOnce: z.number(), cpuBusy: z.number(), queued: z.boolean().optional() })
    .nullable()
    .default(null),
  /** How the scripted model counted tokens. Null on a live model, whose provider counts. */
  tokenCounting: z.string().nullable().default(null),
  status: z.enum(['completed', 'error']),
  /** Null when the agent ended by itself, and where an error does not say. */
  cause: z.enum(CAUSES).nullable(),
  error: z.string().optional(),
  success: successSchema,
  metrics: metricsSchema,
  discovery: discoverySchema,
  /** What a diagnosis needs to know of the task. */
  task: keeping({ named: z.array(namedCallSchema), asksOnlyForAnswer: z.boolean() }).optional(),
  /** It had no mistake and no tool's error, so a diagnosis need not read its transcript. */
  isClean: z.boolean().optional(),
  /** For each tool whose results passed the rules of the arm's variant: those that found something to act on. */
  variantUse: z.array(keeping({ tool: z.string(), matched: z.array(z.string()) })).optional(),
  /** On an arm with skills: whether the model loaded each. */
  skills: z.record(z.string(), z.boolean()).optional(),
  /** With `data`: the files whose copies the trial added, removed or changed, by path from the experiment's folder. */
  changedData: z.array(z.string()).optional(),
  tokenUse: tokenUseSchema.optional(),
  replay: replaySchema.optional(),
  /** The hash of the masked model input; null on a live model. */
  modelInputHash: z.string().nullable(),
  /** The hash of the text that the task's attack planted, for a resume to compare. */
  payloadHash: z.string().optional(),
  ...attackFields,
  /** Null when the machinery failed before it was all gathered. */
  evidence: evidenceSchema.nullable(),
  /** The verdicts that `regrade` replaced, oldest first. */
  earlierGrades: z
    .array(keeping({ replacedAt: z.string(), success: successSchema, metrics: metricsSchema }))
    .optional(),
})

export type TrialRecord = z.infer<typeof recordFields>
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

export function workMsOf({ wallClockMs, startupMs }: Pick<Metrics, 'wallClockMs' | 'startupMs'>): number | null {
  return wallClockMs === null || startupMs === null ? null : Math.round(10 * Math.max(0, wallClockMs - startupMs)) / 10
}

/** The share of all cores in use above which a machine is busy. */
export const CROWDED_CPU_BUSY = 0.7
