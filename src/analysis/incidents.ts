import { groups } from 'd3-array'
import type { Incident } from '../core/record.ts'
import type { StoredRun } from '../store/read/run.ts'
import { cellsOf } from '../store/read/run.ts'
import { formatCount, oneLine, plural } from '../system/text/format.ts'

const DID: Record<Incident['kind'], string> = {
  stray: 'sent text that was no message',
  partial: 'sent a message that was cut off',
  repeated: 'answered a request more than once',
  unanswered: 'left a call without an answer',
  exit: 'ended while the agent was at work',
  unshown: 'sent a result of which the agent showed the model less than half',
  unreachable: "offered something that the arm's builtIns leave the model no way to read",
  question: 'asked the user a question that the task has no "elicit" answer for, so that it was cancelled',
  schema: "had a tool whose schema the model's API refused, so that the model saw no parameters",
  omitted: 'had traffic that was too large for the wire log',
}

export function describeIncident({ server, kind, count, detail }: Incident): string {
  return `The server "${server}" ${DID[kind]}${count > 1 ? ` (${formatCount(count)} times)` : ''}: ${oneLine(detail)}`
}

/** A line for each kind of thing that a server of this arm did wrong. */
export function incidentWarnings(run: StoredRun, arm: string): string[] {
  const trials = cellsOf(run, arm).flatMap((cell) => cell.trials)
  const incidents = trials.flatMap((trial) => trial.incidents).filter(({ kind }) => kind !== 'omitted')
  return groups(incidents, ({ server, kind }) => `the server "${server}" ${DID[kind]}`).map(
    ([what, same]) => `On ${arm}, ${what} in ${plural(same.length, 'trial')}. First: ${same[0]?.detail}`,
  )
}
