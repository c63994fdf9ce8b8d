import { SHELL } from '../core/shell.ts'
import { objectIn, parseJson } from '../system/text/json.ts'
import { textOf } from '../tools/mcp/results.ts'
import type { WitnessedCall } from './witnesses.ts'

/** The words of the error that a call got; null if it got none. A result that the agent found too large is no error. */
export function errorOf({ result, isCutDown, sent, server }: WitnessedCall): string | null {
  if (!result || (isCutDown && sent?.isError !== true)) return null
  // A command says so by its exit code, and may well print a log of errors.
  return result.isError || (server !== SHELL && readsAsError(result.text)) ? textOf(sent) || result.text : null
}

const ERROR_OPENING =
  /^[^\p{L}\d"{[]*(((database|sql\w*|query|syntax|api|http|server|internal|(input )?validation|connection|network|runtime|unexpected|unknown|tool|mcp|request) )?(\w*error|\w*exception|fail(ed|ure)|fatal)\]?( \w?-?\d+)?\s*(:|!|- |$)|error \w+ing\b.*:|failed to |an error occurred|traceback \()/iu

/** Many servers report a failure in words alone, and do not set `isError`. */
export function readsAsError(text: string): boolean {
  const json = objectIn(parseJson(text))
  const { error, success, ok, status } = json
  const [only, other] = Object.values(json)
  // A wrapper such as {"result": "Error: …"}, which is how some SDKs give any text as structured content.
  const said = typeof only === 'string' && other === undefined ? only : text
  return (
    Boolean(error) ||
    success === false ||
    ok === false ||
    (status === 'error' && 'message' in json) ||
    ERROR_OPENING.test(said)
  )
}
