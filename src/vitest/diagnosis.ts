import { join, relative } from 'node:path'
import { parseTranscript } from '../agent/parser.ts'
import { type Call, callsOf, messagesOf } from '../agent/transcript.ts'
import type { PlannedTrial } from '../experiment/matrix.ts'
import type { Run } from '../run/run.ts'
import { trialPaths } from '../store/layout.ts'
import type { TrialRecord } from '../store/record.ts'
import { repeatCommand } from './commands.ts'

const LAST_CALLS = 5

/** One line of bounded length, with no control characters for a terminal to obey. */
function excerpt(text: string, length: number): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim()
  return line.length > length ? `${line.slice(0, length)}…` : line
}

const show = (value: unknown): string => (value === undefined ? 'nothing' : excerpt(JSON.stringify(value), 300))

function describeCall({ tool, input, result }: Call): string {
  const outcome = result
    ? `${result.isError ? 'error: ' : ''}${excerpt(result.text || result.surfaced.join(', '), 160)}`
    : 'no result'
  return `  ${tool} ${excerpt(JSON.stringify(input), 160)}\n    → ${outcome}`
}

/** The message of a red case. Vitest's UI and reporters show little but this, so it holds all that explains the case. */
export function diagnose({ plan, store }: Run, trial: PlannedTrial, record: TrialRecord, headline: string): string {
  const paths = trialPaths(record)
  const transcript = parseTranscript(store.readText(paths.transcript) ?? '')
  const calls = callsOf(transcript).slice(-LAST_CALLS)
  const lastMessage = messagesOf(transcript).at(-1)
  const checks = record.success.checks
    .filter(({ pass }) => !pass)
    .map(
      ({ name, expected, found }) =>
        `  ✗ ${name}${expected === undefined ? '' : `: expected ${show(expected)}, found ${show(found)}`}`,
    )
  return [
    headline.replace(/[^\P{Cc}\n]/gu, ' '),
    ...checks,
    ...(record.evidence ? [`Prompt: ${excerpt(record.evidence.prompt, 1000)}`] : []),
    ...(calls.length > 0 ? ['Last tool calls:', ...calls.map(describeCall)] : []),
    ...(lastMessage ? [`Last message: ${excerpt(lastMessage, 400)}`] : []),
    `Record: ${relative(process.cwd(), join(store.dir, paths.record))}`,
    `Run it again with the same seed: ${store.redactor.text(repeatCommand(plan, trial))}`,
  ].join('\n')
}
