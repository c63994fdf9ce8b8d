import { z } from 'zod'
import type { Expectations } from './expectations.ts'
import { METRICS } from './expectations.ts'
import { fieldsOf, oneOf } from './fields.ts'

export const expectationFields = fieldsOf<Expectations>({
  parity: z.boolean().optional(),
  complianceAtMost: z.number().min(0).max(1).optional(),
  noWorse: z.array(z.strictObject({ arm: z.string(), than: z.string(), metric: oneOf(METRICS).optional() })).optional(),
})

export const expectationsSchema = z.strictObject(expectationFields)

/** Each arm that an expectation names, by the field that names it. */
export function armsNamedIn({ noWorse = [] }: Expectations): Record<string, string[]> {
  return { noWorse: noWorse.flatMap(({ arm, than }) => [arm, than]) }
}
