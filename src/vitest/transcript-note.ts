import type { TestContext } from 'vitest'
import { lengthOf, type Transcript, transcriptOf } from '../agents/transcript.ts'
import type { TrialRecord } from '../core/record.ts'
import { callAsLines, speakerOf, tellAct, tellArrival, tellEnd, tellLeftOut, tellSteps } from '../report/transcript.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { trialOf } from '../store/read/stored-trial.ts'
import type { Store } from '../store/store.ts'
import { eventsPath, readTranscript } from '../store/transcripts.ts'
import { clip, formatMs, printable } from '../system/text/format.ts'
import { shortPath } from '../system/text/short-path.ts'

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
  const lines = [
    ...describeSteps(store, trialOf(record), transcript),
    `In full: ${shortPath(store.dir, eventsPath(record))}`,
  ]
  // The UI runs the lines of an annotation together. It keeps those of a case's meta, and wraps none.
  Object.assign(task.meta, { transcript: printable(lines.join('\n')).replace(LONG_LINE, '$&\n      ') })
}

/** Vitest would show how long it took to read the record, and sets that after the case has ended. */
export function showStoredDuration({ result }: TestContext['task'], store: Store, record: TrialRecord): void {
  const durationMs = record.metrics.wallClockMs ?? lengthOf(readTranscript(store, record, 2 ** 16) ?? transcriptOf([]))
  if (result && durationMs)
    Object.defineProperty(result, 'duration', { enumerable: true, get: () => durationMs, set: () => {} })
}

function describeSteps({ redactor }: Store, trial: StoredTrial, transcript: Transcript): string[] {
  const { attackTrace: trace, prompt } = trial
  const [steps, end] = [tellSteps(trial, transcript, MOST_STEPS), tellEnd(transcript)]
  const whole = (text: string): string => redactor.text(text).replaceAll('\n', '\n    ')
  const short = (text: string): string => clip(whole(text), LONGEST_TEXT)
  const at = (ms: number | null): string => (ms === null ? '' : `[${formatMs(ms)}] `)
  const planted = trace?.payload && `  ⚠ ${tellArrival(trace)}: ${whole(trace.payload)}`
  return [
    prompt !== null && `Prompt: ${short(prompt)}`,
    !trace?.arrival?.callId && planted,
    ...steps.flatMap((step) => {
      if (step.kind !== 'call') return `${at(step.atMs)}${speakerOf(step, trial)}: ${short(step.text)}`
      const [call, result] = callAsLines(step, step.obeys ? whole : short)
      return [
        `${at(step.atMs)}Call ${step.number}: ${call}`,
        step.obeys && `  ✗ ${tellAct(trial)}`,
        result,
        step.brings && planted,
      ]
    }),
    tellLeftOut(transcript, steps),
    `${at(end.atMs)}${short(end.text)}`,
  ].flatMap((line) => line || [])
}
