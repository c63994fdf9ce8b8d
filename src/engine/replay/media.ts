import type { WitnessedCall } from '../../grading/witnesses.ts'
import { sha256 } from '../../system/text/digest.ts'
import { objectIn } from '../../system/text/json.ts'
import { partsOf } from '../../tools/mcp/results.ts'

/** A hash of each image and other binary part of a call's result. */
export function hashMedia({ sent }: Pick<WitnessedCall, 'sent'>): string[] {
  return partsOf(sent).flatMap(({ data, resource }) => {
    const content = data ?? objectIn(resource).blob
    return typeof content === 'string' ? `sha256-${sha256(content).slice(0, 16)}` : []
  })
}
