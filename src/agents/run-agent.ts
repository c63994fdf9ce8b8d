import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import type { Agent, AgentContext } from '../core/agent.ts'
import { yieldedEventSchema } from '../core/event-schema.ts'
import type { AgentEvent, StartEvent, StoredEvent, ToolRef } from '../core/events.ts'
import { describeError } from '../system/errors.ts'
import { toTenths, watchForSleep } from '../system/process/clock.ts'
import type { Guard } from '../system/process/guard.ts'
import { describeThrow } from '../system/thrown-at.ts'
import type { ProgramSetting } from './programs.ts'
import { Programs } from './programs.ts'
import type { SharedBudget, Spending } from './spending.ts'
import { nameForModel } from './tool-names.ts'
import type { Transcript } from './transcript.ts'
import { transcriptOf } from './transcript.ts'

/** An agent can hang after its end. */
const EXIT_GRACE_MS = 3000
/** How long an agent has to notice that its programs are gone and its signal is aborted. */
const STOP_GRACE_MS = 1000
/** The most that waits for the model's API may add to a trial's time limit. */
const MOST_EXTRA_MS = 600_000

/** How a trial shares its model with the others under way. */
export interface Seat {
  hear(event: StoredEvent): void
  /** How long it may have waited behind other trials' requests. It may run on for so long past its time limit. */
  queuedMs(): number
  /** Whether a real queue accounts for its having ended so long past its limit. Null when that cannot be known. */
  excuses(lateMs: number): boolean | null
  /** Whether the model is shown to have answered more slowly for having other trials' requests. */
  wasQueued(): boolean
}

export interface AgentRequest extends Pick<ProgramSetting, 'workspace' | 'clock' | 'storeOutput'> {
  agent: Agent
  context: Omit<AgentContext, 'spawn' | 'launch' | 'nextMessage' | 'elapsedMs' | 'signal' | `${string}Dir`>
  timeoutS: number
  /** For a dry run, whose times nobody reads. A pause of this process then voids nothing. */
  isUntimed?: boolean
  /** Null unless the model is live. */
  spending: Spending | null
  /** Once this is spent, the agent may finish on the reply that is coming, and is stopped if it would need another. */
  budget?: SharedBudget
  seat?: Seat
  /** For a task with follow-ups: what the user says to the conversation so far, if anything. */
  user?(transcript: Transcript): string | undefined
  /** Stores an event and returns it as stored, so that the first grade sees what a later one will. */
  storeEvent(event: StoredEvent): StoredEvent
  /** Whether to stop at this start, and spend nothing on a trial that is over already. */
  stopsAt(start: StartEvent): boolean
  /** Stops the agent from outside. */
  signal: AbortSignal
}

export interface AgentRun {
  transcript: Transcript
  timedOut: boolean
  /** The run's budget stopped it, which says nothing of the agent. */
  isUnpaid: boolean
  /** How the harness failed: a limit, a bad event, a machine that slept. */
  fault: string | null
  /** What the agent threw before it was stopped. */
  thrown: string | null
  stderr: string
}

/** Runs an agent to its end, its time limit or the first sign that the trial is over. */
export async function runAgent(guard: Guard, request: AgentRequest): Promise<AgentRun> {
  const { agent, workspace, clock, storeEvent, spending } = request
  const events: StoredEvent[] = []
  const stopper = new AbortController()
  const run: Omit<AgentRun, 'transcript' | 'stderr'> = { timedOut: false, isUnpaid: false, fault: null, thrown: null }
  let hasEnded = false
  let isClosed = false
  let mayUserSpeak = request.user !== undefined
  let timer: NodeJS.Timeout | undefined
  let [deadlineMs, extraMs, queuedMs] = [Number.POSITIVE_INFINITY, 0, 0]

  const keep = (event: StoredEvent): void => {
    request.seat?.hear(event)
    try {
      events.push(storeEvent({ ...event, atMs: toTenths(event.atMs ?? clock.since()) }))
    } catch (error) {
      run.fault ??= describeError(error)
      stopper.abort()
    }
  }
  const stop = (): void => {
    if (!hasEnded && !stopper.signal.aborted) keep({ type: 'stop', overCap: spending?.overCap })
    stopper.abort()
  }
  const fail = (fault: string): void => {
    run.fault ??= fault
    stop()
  }
  const setDeadline = (atMs: number): void => {
    deadlineMs = atMs
    clearTimeout(timer)
    timer = setTimeout(() => {
      const owedMs = (request.seat?.queuedMs() ?? 0) - queuedMs
      queuedMs += owedMs
      if (owedMs > 0) return setDeadline(deadlineMs + owedMs)
      run.timedOut = !stopper.signal.aborted
      stop()
    }, atMs - performance.now())
  }
  /** It was let run on while a queue was possible, which is not to say that it was in time. */
  const judgeTime = (): void => {
    const lateMs = performance.now() - (deadlineMs - queuedMs)
    if (queuedMs === 0 || lateMs <= 0) return
    const isExcused = request.seat?.excuses(lateMs)
    if (isExcused === false) run.timedOut = true
    if (isExcused === null) run.fault ??= "It ran past its time limit, perhaps only by waiting in its model's queue."
  }
  const priced = (event: StoredEvent): StoredEvent => {
    if (spending && event.type === 'usage') return spending.add(event)
    return spending && event.type === 'end' ? spending.close(event) : withNames(event, agent)
  }
  const take = (yielded: AgentEvent): void => {
    const { data: event, error } = yieldedEventSchema.safeParse(yielded)
    if (!event) fail(`Agent "${agent.name}" yielded an event that is not valid:\n${z.prettifyError(error)}`)
    else keep(priced(event))
    if (spending?.overCap) stop()
    if (event?.type === 'start' && request.stopsAt(event)) stop()
    const isAtWork = !hasEnded && !stopper.signal.aborted
    if (isAtWork && event?.type === 'retry' && extraMs < MOST_EXTRA_MS) {
      extraMs += event.waitMs ?? 0
      setDeadline(deadlineMs + Math.min(event.waitMs ?? 0, MOST_EXTRA_MS))
    }
    if (isAtWork && request.budget?.isSpent && needsAnotherReply(events)) {
      run.isUnpaid = true
      stop()
    }
    if (event?.type !== 'end' || hasEnded) return
    if (mayUserSpeak && isAtWork && event.outcome === 'finished') {
      run.fault ??= `Agent "${agent.name}" ended before nextMessage() had given undefined, so a follow-up may be lost.`
    }
    hasEnded = true
    if (isAtWork) judgeTime()
    clearTimeout(timer)
    timer = setTimeout(stop, EXIT_GRACE_MS)
  }

  const nextMessage = (): string | undefined => {
    const text = stopper.signal.aborted ? undefined : request.user?.(transcriptOf(events))
    mayUserSpeak = text !== undefined
    if (text === undefined) return undefined
    run.isUnpaid = request.budget?.isSpent ?? false
    if (run.isUnpaid) stop()
    else keep({ type: 'follow-up', text })
    return run.isUnpaid ? undefined : text
  }

  const programs = new Programs(guard, { ...request, taskEnv: request.context.taskEnv, onFault: fail })
  const { workDir, homeDir, tempDir, root: privateDir } = workspace
  const context = {
    ...request.context,
    workDir,
    homeDir,
    tempDir,
    privateDir,
    nextMessage: request.user && nextMessage,
    spawn: programs.spawn,
    launch: programs.launch,
    elapsedMs: () => clock.since(),
    signal: stopper.signal,
  }
  const follow = async (): Promise<void> => {
    // Only a server's settings tell its transport, and those are made as it is opened.
    const older = context.servers.find((server) => server.transport === 'http' && server.sse)
    if (older && !agent.supports?.sse) {
      return fail(
        `Agent "${agent.name}" cannot reach "${older.name}" over the older HTTP+SSE transport.\nUse the server's Streamable HTTP endpoint, or another agent.`,
      )
    }
    for await (const event of agent.run(context)) {
      if (isClosed) return
      take(event)
      // Not asking for the next event is what holds back an agent that is a loop in this process.
      if (stopper.signal.aborted && !programs.hasStarted) return
    }
  }

  const stopped = once(stopper.signal, 'abort')
  const endWatch = watchForSleep()
  clock.restart()
  setDeadline(performance.now() + request.timeoutS * 1000)
  request.signal.addEventListener('abort', stop)
  if (request.signal.aborted) stop()
  const following = follow().catch((error) => {
    if (!stopper.signal.aborted && !hasEnded) run.thrown = describeThrow(error)
  })

  await Promise.race([following, stopped])
  request.signal.removeEventListener('abort', stop)
  clearTimeout(timer)
  stop()
  const stderr = await programs.stop()
  await Promise.race([following, sleep(STOP_GRACE_MS, undefined, { ref: false })])
  isClosed = true
  clearTimeout(timer)

  const sleptS = endWatch()
  if (sleptS !== null && !request.isUntimed) {
    run.fault = `The machine slept or the process stood still for ${sleptS} s, so the trial's times are void.`
  }
  return { ...run, transcript: transcriptOf(events), stderr }
}

/** A call is no sign of that until its reply's usage is in, which has to be counted. */
function needsAnotherReply(events: StoredEvent[]): boolean {
  const [before, last = ''] = [events.at(-2)?.type, events.at(-1)?.type]
  return last === 'usage' ? before === 'call' : ['start', 'result', 'retry'].includes(last)
}

/** Nothing that reads stored events has the agent to ask. */
function withNames(event: StoredEvent, agent: Agent): StoredEvent {
  const named = <T extends ToolRef>(tool: T): T => ({ ...tool, name: tool.name ?? nameForModel(agent, tool) })
  if (event.type === 'result' && event.surfaced) return { ...event, surfaced: event.surfaced.map(named) }
  return event.type === 'call' ? named(event) : event
}
