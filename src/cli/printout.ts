import { formatCount } from '../system/text/format.ts'

/** What a command has to say. `ok` false is exit code 1; a throw is exit code 2. */
export interface Printout {
  text: string
  /** Printed in the text's place under `--json`. */
  json?: unknown
  ok: boolean
}

const SHOWN = 20

/** An indented list that stays readable. `--json` has all of it. */
export function indent(lines: string[]): string[] {
  const shown = lines.slice(0, SHOWN).map((line) => `  ${line.replaceAll('\n', '\n  ')}`)
  return lines.length > SHOWN
    ? [...shown, `  … and ${formatCount(lines.length - SHOWN)} more (--json lists all)`]
    : shown
}
