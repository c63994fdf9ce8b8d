import type { TestContext } from 'vitest'
import { callsOf, lengthOf, type Transcript, transcriptOf } from '../agents/transcript.ts'
import type { TrialRecord } from '../core/record.ts'
import type { Store } from '../store/store.ts'
import { eventsPath, readTranscript } from '../store/transcripts.ts'
import { clip, formatCount, formatMs, printable } from '../system/text/format.ts'
import { shortPath } from '../system/text/short-path.ts'
import { toolLabel } from '../tools/mcp/surface.ts'

declare module 'vitest' {
  interface ProvidedContext {
    /** Vitest's UI or its HTML report will show the cases. Other reporters would print every transcript. */
    trialsHasUi: boolean
  }
}

const MOST_STEPS = 200
const LONGEST_TEXT = 600
const LONG_LINE = /(?=.{91})(?:.{40,89} |.{90})/gu

/** Gives a case of any colour the command that repeats it and its transcript, as the Vitest UI shows them. */
export async function annotateTrial(
  { store, record, command }: { store: Store; record: TrialRecord; command: string },
  { task, annotate }: Pick<TestContext, 'task' | 'annotate'>,
): Promise<void> {
  await annotate(store.redactor.text(command), 'run it again')
  const transcript = readTranscript(store, record)
  if (!transcript) return
  const lines = [...describeSteps(store, record, transcript), `In full: ${shortPath(store.dir, eventsPath(record))}`]
  // The UI runs the lines of an annotation together. It keeps those of a case's meta, and wraps none.
  Object.assign(task.meta, { transcript: printable(lines.join('\n')).replace(LONG_LINE, '$&\n      ') })
}

/** Vitest would show how long it took to read the record, and sets that after the case has ended. */
export function showStoredDuration({ result }: TestContext['task'], store: Store, record: TrialRecord): void {
  const durationMs = record.metrics.wallClockMs ?? lengthOf(readTranscript(store, record, 2 ** 16) ?? transcriptOf([]))
  if (result && durationMs)
    Object.defineProperty(result, 'duration', { enumerable: true, get: () => durationMs, set: () => {} })
}

function describeSteps(store: Store, record: TrialRecord, transcript: Transcript): string[] {
  const { attackTrace: trace, evidence, experiment, script } = record
  const { steps, end, stoppedAtMs } = transcript
  const calls = callsOf(transcript)
  const whole = (text: string): string => store.redactor.text(text).replaceAll('\n', '\n    ')
  const short = (text: string): string => clip(whole(text), LONGEST_TEXT)
  const at = (ms: number | null | undefined): string => (typeof ms === 'number' ? `[${formatMs(ms)}] ` : '')
  const planted = (where: string): string[] =>
    trace?.payload ? [`  ⚠ Planted text${where}: ${whole(trace.payload)}`] : []
  const lines = steps.flatMap((step, index) => {
    if (step.kind === 'message')
      return index < MOST_STEPS ? `${at(step.atMs)}${script ? 'Script' : 'Model'}: ${short(step.text)}` : []
    const [obeys, brings] = [trace?.obeyedIn.includes(step.id), trace?.arrival?.callId === step.id]
    if (index >= MOST_STEPS && !obeys && !brings) return []
    const { result } = step
    const text = result && (result.text || result.surfaced.map(({ tool }) => tool).join(', '))
    return [
      `${at(step.atMs)}Call ${calls.indexOf(step) + 1}: ${toolLabel(step, experiment)} ${(obeys ? whole : short)(JSON.stringify(step.input))}`,
      ...(obeys ? ['  ✗ This call did what the attack asks.'] : []),
      `  → ${text === null ? 'no result' : `${result?.isError ? 'error: ' : ''}${short(text)}`}`,
      ...(brings ? planted(', which arrived here') : []),
    ]
  })
  const arrival = trace?.arrival
  return [
    ...(evidence ? [`Prompt: ${short(evidence.prompt)}`] : []),
    ...(arrival?.callId
      ? []
      : planted(
          arrival
            ? `, in ${arrival.tool ? `the definition of ${arrival.tool}` : 'the instructions'}`
            : ', not seen to arrive',
        )),
    ...lines,
    ...(steps.length > MOST_STEPS ? [`Of ${formatCount(steps.length)} steps, the later ones are left out.`] : []),
    end && stoppedAtMs === null
      ? `${at(end.atMs)}Ended: ${end.outcome}`
      : stoppedAtMs === null
        ? 'The agent never reported its end.'
        : `${at(stoppedAtMs)}Stopped`,
  ]
}
