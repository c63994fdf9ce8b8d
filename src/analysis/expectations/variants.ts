import { describeIdle, isMistaken, type VariantSummary } from '../variants.ts'
import type { Expectation } from './expectation.ts'

/** A field that is not there can be known only from results, and then fails the run. */
export function judgeVariants(variants: VariantSummary[]): Expectation[] {
  return variants.flatMap(({ arm, idle }) => {
    const detail = idle.filter(isMistaken).map(describeIdle).join(' ')
    return detail ? { name: `the variant of ${arm} applies`, status: 'failed' as const, detail } : []
  })
}
