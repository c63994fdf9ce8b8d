import { describeError } from '../../errors/errors.ts'
import { watchForSleep } from '../../process/clock.ts'
import type { Guard } from '../../process/guard.ts'
import type { Exit } from '../../process/protocol.ts'
import type { Transcript } from '../transcript.ts'
import { allowedTools, type Launch, prepareCommand } from './command.ts'
import { checkEnding, checkStart } from './health.ts'
import { type StoreEvent, StreamReader } from './stream.ts'

/** The CLI can hang after its result. */
const EXIT_GRACE_MS = 3000

export interface AgentRun {
  transcript: Transcript
  /** On the clock of `monotonicNow`. */
  spawnedAt: number
  timedOut: boolean
  exit: Exit
  /** How the machinery failed; null when the agent had its fair chance. */
  fault: string | null
}

export interface AgentRequest extends Launch {
  prompt: string
  storeEvent: StoreEvent
  signal: AbortSignal
}

/** Runs the CLI to its end, its time limit or the first sign that the trial is spoilt. */
export async function runAgent(guard: Guard, request: AgentRequest): Promise<AgentRun> {
  const { signal, arm } = request
  signal.throwIfAborted()
  const reader = new StreamReader(request.storeEvent)
  const { transcript } = reader
  let fault: string | null = null
  let timedOut = false
  let exitTimer: NodeJS.Timeout | undefined

  const stop = (): void => void agent.stop()
  const read = (step: () => void): void => {
    if (fault !== null) return
    const hadStarted = transcript.start !== null
    try {
      step()
      // Stopping at once spends nothing more on a trial that cannot count.
      if (transcript.start && !hadStarted) fault = checkStart(transcript.start, arm, allowedTools(request))
    } catch (error) {
      fault = describeError(error)
    }
    if (fault !== null) stop()
    if (transcript.end) exitTimer ??= setTimeout(stop, EXIT_GRACE_MS)
  }

  const agent = guard.spawn(prepareCommand(request), (chunk, atMs) => read(() => reader.push(chunk, atMs)))
  const endWatch = watchForSleep()
  const timer = setTimeout(() => {
    timedOut = transcript.end === null
    stop()
  }, arm.timeoutS * 1000)
  signal.addEventListener('abort', stop)
  agent.end(request.prompt)

  const exit = await agent.exited
  read(() => reader.end())
  clearTimeout(timer)
  clearTimeout(exitTimer)
  signal.removeEventListener('abort', stop)
  const sleptS = endWatch()
  signal.throwIfAborted()

  if (sleptS !== null) {
    fault = `The machine slept or the process stood still for ${sleptS} s, so the trial's times are void.`
  }
  return {
    transcript,
    spawnedAt: agent.spawnedAt,
    timedOut,
    exit,
    fault: fault ?? checkEnding(transcript, exit, timedOut),
  }
}
