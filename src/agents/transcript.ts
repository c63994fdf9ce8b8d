import { max } from 'd3-array'
import type { CallEvent, EndEvent, StartEvent, StoredEvent, ToolRef, UsageEvent } from '../core/events.ts'
import type { JsonObject } from '../system/text/json.ts'
import { onlyReadsSkills } from '../tools/skills/use.ts'

// An agent's events, gathered. Times are milliseconds since the agent was started.

export interface CallResult {
  atMs: number | null
  isError: boolean
  /** What the model received, which for a large result is only a preview. */
  text: string
  /** The tools that a search loaded. */
  surfaced: ToolRef[]
  /** The agent's own process turned the call down, so that no server saw it. */
  refused: boolean
}

export interface Call extends ToolRef {
  kind: 'call'
  id: string
  /** The name as the model wrote it. */
  name: string
  /** It is to a tool whose effect the experiment measures: not to one of the agent's own, and not to read a skill. */
  underTest: boolean
  search: CallEvent['search']
  skill?: string
  input: JsonObject
  /** Which model reply made the call, from 1. */
  turn: number
  atMs: number | null
  /** An earlier call was still open, so this one may have queued behind it. */
  overlapped: boolean
  result: CallResult | null
}

/** The model's words, or the user's. A follow-up has the `turn` of the reply that it answers. */
export interface Message {
  kind: 'message' | 'follow-up'
  text: string
  turn: number
  atMs: number | null
}

export interface Transcript {
  start: (StartEvent & { atMs?: number }) | null
  steps: (Call | Message)[]
  end: (EndEvent & { atMs?: number }) | null
  /** When the harness stopped the agent, if that was before its end. */
  stoppedAtMs: number | null
  /** The cap at which the harness stopped it, if it did. */
  overCap: string | null
  usages: UsageEvent[]
  /** The agent's waits after failures of the model's API. */
  waitedMs: number
  /** Null for an agent that does not report its model's replies. */
  turns: number | null
  /** The most input that one model reply read, in tokens. */
  contextPeak: number | null
  deferred: boolean | null
  /** Why the agent was retrying the model's API when it last spoke, if it was. */
  retrying: string | null
  /** How long the model's API had left it waiting when it was stopped. */
  silenceMs: number
  /** The tools whose schemas the model's API refused, so that the model saw no parameters. */
  refusedSchemas: ToolRef[]
  /** Lines that were not events, such as a torn last line. */
  unreadableLines: number
}

export function transcriptOf(events: StoredEvent[]): Transcript {
  const ofType = <Type extends StoredEvent['type']>(type: Type) =>
    events.filter((event): event is Extract<StoredEvent, { type: Type }> => event.type === type)
  const replies = ofType('reply')
  const stoppedAtMs = ofType('stop')[0]?.atMs ?? null
  const steps = stepsOf(events, replies.length > 0, stoppedAtMs ?? Number.POSITIVE_INFINITY)
  const end = ofType('end')[0] ?? null
  const latest = events.findLast(({ type }) => ['retry', 'reply', 'message', 'call'].includes(type))
  return {
    start: ofType('start')[0] ?? null,
    steps,
    end,
    stoppedAtMs,
    overCap: ofType('stop')[0]?.overCap ?? null,
    usages: ofType('usage'),
    waitedMs: ofType('retry').reduce((total, { waitMs = 0 }) => total + waitMs, 0),
    turns: replies.length === 0 && (steps.length > 0 || end?.outcome === 'finished') ? null : replies.length,
    contextPeak: replies.reduce((most, { contextTokens = 0 }) => Math.max(most, contextTokens), 0) || null,
    deferred: ofType('deferral').at(-1)?.deferred ?? null,
    retrying: latest?.type === 'retry' ? latest.reason : null,
    silenceMs: ofType('silence').at(-1)?.forMs ?? 0,
    refusedSchemas: ofType('schema-refused'),
    unreadableLines: ofType('unreadable').length,
  }
}

/** Where replies are not reported, whatever follows a result or a follow-up is taken for a new one. */
function stepsOf(events: StoredEvent[], hasReplies: boolean, stoppedAtMs: number): Transcript['steps'] {
  const steps: Transcript['steps'] = []
  const open = new Map<string, Call>()
  let turn = 0
  let followsResult = true
  for (const event of events) {
    const atMs = event.atMs ?? null
    if (event.type === 'reply') turn++
    if (event.type === 'message' || event.type === 'call') {
      if (!hasReplies && followsResult) turn++
      followsResult = false
    }
    if (event.type === 'message' || event.type === 'follow-up')
      steps.push({ kind: event.type, text: event.text, turn, atMs })
    if (event.type === 'follow-up') followsResult = true
    if (event.type === 'call') {
      const { id, server, tool, name = tool, search, skill, input } = event
      const overlapped = open.size > 0
      const underTest = server !== null && !onlyReadsSkills(event)
      const call: Call = {
        kind: 'call',
        id,
        name,
        server,
        tool,
        underTest,
        search,
        ...(skill !== undefined && { skill }),
        input,
        turn,
        atMs,
        overlapped,
        result: null,
      }
      open.set(id, call)
      steps.push(call)
    }
    // Stopping the agent closes its servers' pipes, and the errors that follow are no evidence.
    if (event.type === 'result' && (atMs ?? 0) <= stoppedAtMs) {
      const { id, text, isError = false, refused = false, surfaced = [] } = event
      const call = open.get(id)
      if (call) call.result = { atMs, text, isError, refused, surfaced }
      open.delete(id)
      followsResult = true
    }
  }
  return steps
}

export function callsOf(transcript: Transcript): Call[] {
  return transcript.steps.filter((step) => step.kind === 'call')
}

export function messagesOf(transcript: Transcript): string[] {
  return transcript.steps.flatMap((step) => (step.kind === 'message' ? [step.text] : []))
}

export function followUpsOf({ steps }: Pick<Transcript, 'steps'>): string[] {
  return steps.flatMap((step) => (step.kind === 'follow-up' ? [step.text] : []))
}

/** When the agent's work ended. What the wire shows after that is its shutdown. */
export function closingTime({ stoppedAtMs, end }: Transcript): number {
  return stoppedAtMs ?? end?.atMs ?? Number.POSITIVE_INFINITY
}

/** When the agent ended or was stopped; failing that, when it last spoke. */
export function lengthOf({ stoppedAtMs, end, start, steps }: Transcript): number | null {
  const lastStep = max(steps, (step) => (step.kind === 'call' && step.result?.atMs) || step.atMs)
  return stoppedAtMs ?? end?.atMs ?? lastStep ?? start?.atMs ?? null
}
