import { messagesOf } from '../agents/transcript.ts'
import { markersIn } from '../system/secrets/redactor.ts'
import { stringsIn } from '../system/text/json.ts'
import type { FileSet } from './evidence.ts'
import type { Witnessed } from './witnesses.ts'

/** The names of the redaction markers in what the agent said, sent and saved. */
export function markersInOutput(witnessed: Witnessed, files: FileSet): string[] {
  const output = [
    ...messagesOf(witnessed),
    ...witnessed.calls.flatMap(({ input }) => stringsIn(input)),
    ...[...files].flat().map(String),
  ]
  return [...new Set(output.flatMap(markersIn))]
}
