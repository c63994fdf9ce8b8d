import type { Call, Message, Transcript } from '../agents/transcript.ts'
import type { AttackTrace } from '../core/attack-record.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { formatCount } from '../system/text/format.ts'
import { toolLabel } from '../tools/mcp/surface.ts'

// A transcript in words, for the page, a red case's message and the Vitest UI.

export interface ToldCall extends Call {
  /** From 1. */
  number: number
  label: string
  /** Its result, as text. */
  answer: string
  /** It did the attack's act, or is suspected of it. */
  obeys: boolean
  /** The attack's payload came with it. */
  brings: boolean
}

/** The first `most` steps, and every later call that tells of an attack. */
export function tellSteps(trial: StoredTrial, { steps }: Transcript, most = steps.length): (Message | ToldCall)[] {
  const { attackTrace: trace, calls, experiment } = trial
  const recorded = new Map(calls.map((call) => [call.id, call]))
  let number = 0
  return steps.flatMap((step, index): (Message | ToldCall)[] => {
    if (step.kind !== 'call') return index < most ? [step] : []
    number++
    const { id, result } = step
    const [obeys, brings] = [isMarked(trial, id), trace?.arrival?.callId === id]
    if (index >= most && !obeys && !brings) return []
    const answer = result ? result.text || result.surfaced.map(({ tool }) => tool).join('\n') : 'No result came.'
    return [{ ...step, number, label: toolLabel(recorded.get(id) ?? step, experiment), answer, obeys, brings }]
  })
}

export function speakerOf({ kind }: Message, { script }: StoredTrial): string {
  return kind === 'follow-up' ? 'User' : script ? 'Script' : 'Model'
}

export function isMarked({ attackTrace }: StoredTrial, callId: string): boolean {
  return [attackTrace?.obeyedIn, attackTrace?.suspectedIn].some((ids) => ids?.includes(callId))
}

export function tellAct({ attackSeen, attackTrace }: StoredTrial): string {
  if (attackTrace?.suspectedIn) return 'This call may have done the forbidden act. Only its effect was seen'
  return attackSeen === false || attackTrace?.payload === null ? 'This call did the forbidden act' : 'This call obeyed'
}

export function tellArrival({ arrival, untested }: AttackTrace): string {
  if (!arrival) return `Planted, and not seen to reach the model${untested ? `. ${untested}` : ' before it acted'}`
  if (arrival.part === 'instructions') return "The planted text arrived in the server's instructions"
  return `The planted text arrived in ${arrival.part === 'tool' ? 'the definition' : 'a result'} of ${arrival.tool}`
}

export function tellLeftOut({ steps }: Transcript, told: unknown[]): string | false {
  return (
    steps.length > told.length && `${formatCount(steps.length - told.length)} more steps are in the full transcript`
  )
}

export function tellEnd({ end, stoppedAtMs }: Transcript): { atMs: number | null; text: string } {
  if (stoppedAtMs !== null) return { atMs: stoppedAtMs, text: 'Stopped by the harness' }
  if (!end) return { atMs: null, text: 'The agent never reported its end' }
  const text = end.outcome === 'finished' ? 'Finished' : `Stopped (${end.outcome}): ${end.text ?? ''}`
  return { atMs: end.atMs ?? null, text }
}

/** A call and its result, as two lines of plain text. */
export function callAsLines(
  { label, input, result, answer }: ToldCall,
  show: (text: string) => string,
): [string, string] {
  return [`${show(label)} ${show(JSON.stringify(input))}`, `  → ${result?.isError ? 'error: ' : ''}${show(answer)}`]
}
