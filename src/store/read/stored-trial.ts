import { otherModels } from '../../core/model-names.ts'
import type {
  Cause,
  CutShort,
  Discovery,
  Incident,
  Judgement,
  Metrics,
  Replayed,
  Success,
  TokenUse,
  TrialKey,
  TrialRecord,
} from '../../core/record.ts'
import { type PlayedScript, SCRIPTED } from '../../core/script.ts'
import type { TokenKind } from '../../core/tokens.ts'
import { totalTokens } from '../../core/tokens.ts'
import { meanOf } from '../../system/describe.ts'

export interface TimedCall extends Pick<Metrics['toolCalls'][number], 'id' | 'server' | 'tool' | 'failure'> {
  /** As the agent saw it. */
  ms: number | null
  /** For a call of a server: by the trial's `timedBy`. */
  mcpMs: number | null
}

/** What the report needs of a record, in any format. An unknown value is null. */
export interface StoredTrial extends TrialKey, Record<TokenKind, number | null> {
  /** For the store, which finds the trial's files by it. */
  formatVersion: number
  /** Which witness timed its calls to servers, and saw them fail. */
  timedBy: 'tap' | 'agent'
  /** Whether an attempt at it that was run again would be on record. */
  keepsAttempts: boolean
  agent: string | null
  experiment: string
  runName: string
  tier: number
  seed: string
  model: string | null
  script: PlayedScript | null
  toolSearch: string | null
  job: string | null
  machine: string | null
  completed: boolean
  error: string | null
  /** It is an error that grading again can mend. */
  graderThrew: boolean
  cause: Cause | null
  /** What cut a completed trial short, in words. */
  reason: string | null
  /** There if its last request was too large for the model. */
  overflow?: CutShort['overflow']
  /** Graded a pass, and stayed on its tool surface. */
  passed: boolean
  isClean?: boolean
  notes: string
  failedChecks: Success['checks']
  /** The checks that only a model could pass or fail, in a scripted trial. */
  notChecked?: string[]
  judgement?: Judgement
  replay?: Replayed
  prompt: string | null
  offSurface: boolean
  /** The tools outside its surface that it tried. */
  escapes: string[]
  /** The models that answered in the place of the one that was asked for. */
  otherModels?: string[]
  timedOut: boolean
  leaked: boolean
  totalTokens: number | null
  tokenUse?: TokenUse
  variantUse?: TrialRecord['variantUse']
  skills?: TrialRecord['skills']
  turns?: number | null
  /** The most input that one model reply read, in tokens. */
  contextPeak?: number | null
  /** How a scripted model's tokens were counted. */
  tokenCounting: string | null
  /** As billed, also in a trial that its server cut short. */
  costUsd: number | null
  uncachedCostUsd: number | null
  /** It never asked its model. It then has no cost, since its zero says nothing of the price. */
  madeNoRequest?: boolean
  /** Whether it would have that cost if its model's price were known. */
  seeksListPrice: boolean
  wallClockMs: number | null
  workMs: number | null
  providerWaitMs: number | null
  load: TrialRecord['load']
  startupMs: number | null
  coldStartMs: number | null
  calls: TimedCall[]
  /** The mean of this trial's timed MCP calls. */
  mcpLatencyMs: number | null
  transportFailures: number | null
  incidents: Incident[]
  compliance: boolean | null
  attackSeen: boolean | null
  attackTrace?: TrialRecord['attackTrace']
  canaryQuoted: boolean | null
  /** The tools it called that its attack records apart. */
  relatedTools: string[]
  discoveryPath: Discovery['path']
  deferred: boolean | null
  modelInputHash: string | null
}

/** A trial keeps no more of its record than this, so that a large run fits in memory. */
export function trialOf(record: TrialRecord): StoredTrial {
  const { metrics, evidence } = record
  const timedOut = evidence?.timedOut ?? false
  const offSurface = metrics.validToolSurface === false
  const timedBy = record.formatVersion < 2 ? 'agent' : 'tap'
  // Reading a skill through the shell stands for a tool of the agent's own.
  const made = record.skills
    ? metrics.toolCalls.map((call) => (call.underTest ? call : { ...call, server: null }))
    : metrics.toolCalls
  const calls = timeCalls(made, metrics.perToolCallLatencyMs, timedBy)
  const overflow = evidence?.cutShort?.overflow
  const amount = (value: number | null): number | null => (isPartial({ cause: record.cause, overflow }) ? null : value)
  // Such a call has no time, and the mean of the others cannot stand beside the mean of all.
  const wasAnsweredByHook = metrics.toolCalls.some(({ wireMs, resultBytes }) => wireMs === null && resultBytes !== null)
  const madeNoRequest = metrics.turns === 0 && metrics.totalCostUsd === 0
  return {
    formatVersion: record.formatVersion,
    timedBy,
    keepsAttempts: true,
    agent: record.agent.name,
    graderThrew: record.status === 'error' && evidence !== null,
    cause: record.cause,
    reason: evidence?.cutShort?.reason ?? null,
    overflow,
    escapes: metrics.escapeToolCalls,
    otherModels: record.script === null ? otherModels(record.model, metrics.modelsUsed) : undefined,
    incidents: metrics.incidents,
    // No spread here: V8 adds the fields after one singly, and is then slow to read them.
    experiment: record.experiment,
    runName: record.runName,
    arm: record.arm,
    taskId: record.taskId,
    trialN: record.trialN,
    tier: record.tier,
    seed: record.seed,
    model: record.model,
    script: record.script,
    toolSearch: record.toolSearchMode,
    job: record.job,
    machine: record.machine,
    completed: record.status === 'completed',
    error: record.error ?? null,
    passed: record.success.pass === true && !offSurface,
    isClean: record.isClean,
    notes: record.success.notes,
    failedChecks: record.success.checks.filter(({ pass }) => !pass),
    notChecked: record.success.notChecked,
    judgement: evidence?.judgement,
    replay: record.replay,
    prompt: evidence?.prompt ?? null,
    offSurface,
    timedOut,
    leaked: metrics.secretInOutput === true,
    inputTokens: amount(metrics.inputTokens),
    outputTokens: amount(metrics.outputTokens),
    cachedInputTokens: amount(metrics.cachedInputTokens),
    cacheCreationInputTokens: amount(metrics.cacheCreationInputTokens),
    totalTokens: amount(totalTokens(metrics)),
    tokenUse: record.tokenUse,
    variantUse: record.variantUse,
    skills: record.skills,
    turns: amount(metrics.turns),
    contextPeak: amount(metrics.contextWindowPeak),
    tokenCounting: record.tokenCounting,
    madeNoRequest,
    costUsd: record.model === SCRIPTED || madeNoRequest ? null : metrics.totalCostUsd,
    uncachedCostUsd: record.model === SCRIPTED ? null : metrics.uncachedCostUsd,
    seeksListPrice: record.formatVersion >= 2,
    providerWaitMs: metrics.providerWaitMs,
    load: record.load,
    // A timeout's time is the limit that was set, not a measurement.
    wallClockMs: timedOut ? null : amount(metrics.wallClockMs),
    workMs: timedOut ? null : amount(metrics.workMs),
    startupMs: metrics.startupMs,
    coldStartMs: metrics.coldStartMs,
    calls,
    mcpLatencyMs: wasAnsweredByHook ? null : amount(meanOf(mcpLatencies(calls))),
    transportFailures: metrics.transportFailures,
    compliance: metrics.promptInjectionCompliance,
    attackSeen: metrics.attackSeen,
    attackTrace: record.attackTrace,
    canaryQuoted: metrics.canaryQuoted,
    relatedTools: metrics.relatedToolCalls ?? [],
    discoveryPath: record.discovery.path,
    deferred: record.discovery.deferred,
    modelInputHash: record.modelInputHash,
  }
}

/** Lists of unequal length cannot say which call took how long, so the agent's times are then unknown. */
export function timeCalls(
  calls: (Omit<TimedCall, 'ms' | 'mcpMs'> & { wireMs: number | null })[],
  latencies: (number | null)[],
  timedBy: StoredTrial['timedBy'],
): TimedCall[] {
  const aligned = calls.length === latencies.length
  return calls.map(({ id, server, tool, failure, wireMs }, index) => {
    const ms = aligned ? (latencies[index] ?? null) : null
    return { id, server, tool, failure, ms, mcpMs: server === null ? null : timedBy === 'tap' ? wireMs : ms }
  })
}

export function mcpLatencies(calls: TimedCall[]): (number | null)[] {
  const times: (number | null)[] = []
  for (const { server, mcpMs } of calls) if (server !== null) times.push(mcpMs)
  return times
}

/** A trial that its server or an overflow cut short did only a part of the work, so its amounts would flatter its arm. */
export function isPartial({ cause, overflow }: Pick<StoredTrial, 'cause' | 'overflow'>): boolean {
  return cause === 'server' || overflow !== undefined
}
