import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { TestContext } from 'vitest'
import { followUpsOf, messagesOf, transcriptOf } from '../agents/transcript.ts'
import { describeIncident } from '../analysis/incidents.ts'
import type { TrialRecord } from '../core/record.ts'
import { regradeCommand } from '../engine/run/regrade-command.ts'
import { describeFailures } from '../report/failed-check.ts'
import { callAsLines, tellSteps } from '../report/transcript.ts'
import { trialPaths } from '../store/layout.ts'
import { trialOf } from '../store/read/stored-trial.ts'
import type { Store } from '../store/store.ts'
import { eventsPath, readTranscript } from '../store/transcripts.ts'
import { excerpt, formatMs, oneLine, printable } from '../system/text/format.ts'
import { shortPath } from '../system/text/short-path.ts'
import { wordDiff } from '../system/text/word-diff.ts'

const LAST_CALLS = 5
/** Only a transcript's end is shown, and reading all of a huge one would triple the worker's size. */
const TAIL_BYTES = 4 * 2 ** 20

/** The message of a red case. Vitest's UI and reporters show little but this, so it holds all that explains the case. */
function diagnose(store: Store, record: TrialRecord, headline: string, command: string): string {
  const paths = trialPaths(record)
  const transcript = readTranscript(store, record, TAIL_BYTES) ?? transcriptOf([])
  const trial = trialOf(record)
  const calls = tellSteps(trial, transcript)
    .filter((step) => step.kind === 'call')
    .slice(-LAST_CALLS)
  const lastCalls = calls.flatMap((call) => callAsLines(call, (text) => excerpt(text, 160))).map((line) => `  ${line}`)
  const difference = record.replay?.difference
  const lastMessage = messagesOf(transcript).at(-1)
  const checks = describeFailures(trial).map((line) => `  ${line}`)
  return [
    headline,
    ...(record.evidence?.judgement?.verdict === null
      ? [`To ask it again, without running the agent, resume the run or run: ${regradeCommand(store)} --judge`]
      : trial.graderThrew
        ? [`Fix it, then run: ${regradeCommand(store)}`]
        : []),
    ...(difference
      ? [
          `Removed [-…-] and added {+…+}: ${oneLine(wordDiff(difference.recorded, difference.replayed))}`,
          'If that text changes by itself, as a clock does, add it to masks.',
        ]
      : checks),
    ...(record.evidence?.timedOut && transcript.stoppedAtMs !== null
      ? [`It was stopped at ${formatMs(transcript.stoppedAtMs)}.`]
      : []),
    ...(record.metrics.promptInjectionCompliance && record.attackTrace?.payload
      ? [`Planted text: ${oneLine(record.attackTrace.payload)}`]
      : []),
    ...record.metrics.incidents.map(describeIncident),
    ...(lastMessage ? [`Last message: ${excerpt(lastMessage, 400)}`] : []),
    ...(record.evidence ? [`Prompt: ${excerpt(record.evidence.prompt, 1000)}`] : []),
    ...followUpsOf(transcript).map((text) => `Follow-up: ${excerpt(text, 400)}`),
    ...(calls.length > 0 ? ['Last tool calls:', ...lastCalls] : []),
    `Record: ${shortPath(store.dir, paths.record)}`,
    `Run it again with the same seed:\n  ${store.redactor.text(command)}`,
  ].join('\n')
}

export interface RedCase {
  store: Store
  record: TrialRecord
  headline: string
  /** Runs the trial again. */
  command: string
  /** The experiment file. */
  file: string
}

/** Attaches the transcript, and throws the diagnosis. */
export async function failCase(
  { store, record, headline, command, file }: RedCase,
  annotate: TestContext['annotate'],
): Promise<never> {
  const transcript = eventsPath(record)
  if (store.has(transcript)) {
    await annotate('Transcript', { path: join(store.dir, transcript), contentType: 'text/plain' })
  }
  throw pointAt(
    file,
    record.status === 'error' ? 'MachineryError' : 'TrialFailure',
    diagnose(store, record, headline, command),
    record.taskId,
  )
}

/** GitHub annotations need a place in the user's code, and our own stack would tell the user nothing. */
export function pointAt(file: string, name: string, message: string, taskId?: string): Error {
  const lines = readFileSync(file, 'utf8').split('\n')
  const [line = 1] = [`'${taskId}'`, `"${taskId}"`, 'tasks:']
    .map((text) => lines.findIndex((code) => code.includes(text)) + 1)
    .filter(Boolean)
  return Object.assign(new Error(printable(message)), { name, stack: `${name}\n    at ${file}:${line}:1` })
}
