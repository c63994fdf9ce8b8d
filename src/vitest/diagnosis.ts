import { join } from 'node:path'
import type { TestContext } from 'vitest'
import { parseTranscript } from '../agents/claude-code/parser.ts'
import { type Call, callsOf, messagesOf } from '../agents/transcript.ts'
import { graderThrew } from '../grading/outcome.ts'
import { describeFailure } from '../report/failed-check.ts'
import { regradeCommand } from '../run/regrade-command.ts'
import { trialPaths } from '../store/layout.ts'
import type { TrialRecord } from '../store/record.ts'
import type { Store } from '../store/store.ts'
import { excerpt, printable } from '../text/format.ts'
import { shortPath } from '../text/short-path.ts'
import { pointAt } from './point-at.ts'

const LAST_CALLS = 5
/** Only a transcript's end is shown, and reading all of a huge one would triple the worker's size. */
const TAIL_BYTES = 4 * 2 ** 20

function describeCall({ tool, input, result }: Call): string {
  const outcome = result
    ? `${result.isError ? 'error: ' : ''}${excerpt(result.text || result.surfaced.join(', '), 160)}`
    : 'no result'
  return `  ${tool} ${excerpt(JSON.stringify(input), 160)}\n    → ${outcome}`
}

/** The message of a red case. Vitest's UI and reporters show little but this, so it holds all that explains the case. */
function diagnose(store: Store, record: TrialRecord, headline: string, command: string): string {
  const paths = trialPaths(record)
  const transcript = parseTranscript(store.readTail(paths.transcript, TAIL_BYTES))
  const calls = callsOf(transcript).slice(-LAST_CALLS)
  const lastMessage = messagesOf(transcript).at(-1)
  const checks = record.success.checks.filter(({ pass }) => !pass).map((check) => `  ${describeFailure(check)}`)
  return [
    printable(headline),
    ...(graderThrew(record) ? [`Mend it, then run: ${regradeCommand(store)}`] : []),
    ...checks,
    ...(lastMessage ? [`Last message: ${excerpt(lastMessage, 400)}`] : []),
    ...(record.evidence ? [`Prompt: ${excerpt(record.evidence.prompt, 1000)}`] : []),
    ...(calls.length > 0 ? ['Last tool calls:', ...calls.map(describeCall)] : []),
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
  const { transcript } = trialPaths(record)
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
