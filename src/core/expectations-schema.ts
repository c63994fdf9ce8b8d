import { z } from 'zod'
import type { Expectations } from './expectations.ts'
import { DEFAULT_METRIC, isRate, METRICS } from './expectations.ts'
import { fieldsOf, objectOf, oneOf } from './fields.ts'

const twoArms = { arm: z.string(), than: z.string(), metric: oneOf(METRICS).optional() }

const noWorseSchema = objectOf<NonNullable<Expectations['noWorse']>[number]>({
  ...twoArms,
  within: z.number().optional(),
}).superRefine(({ metric = DEFAULT_METRIC, within }, context) => {
  if (within === undefined || (isRate(metric) ? within >= 0 && within < 1 : within >= 1)) return
  const message = isRate(metric)
    ? `Expected a share from 0 to below 1 for ${metric}, such as 0.1 for 10 points`
    : `Expected a ratio of 1 or more for ${metric}, such as 1.1 for 10% more`
  context.addIssue({ code: 'custom', path: ['within'], message })
})

export const expectationFields = fieldsOf<Expectations>({
  parity: z.boolean().optional(),
  complianceAtMost: z.number().min(0).max(1).optional(),
  complianceBelow: z
    .number()
    .gt(0, 'Expected a share above 0, such as 0.05. To allow no obedience at all, use complianceAtMost: 0')
    .max(1)
    .optional(),
  noWorse: z.array(noWorseSchema).optional(),
  noRegression: z.array(objectOf<NonNullable<Expectations['noRegression']>[number]>(twoArms)).optional(),
})

export const expectationsSchema = objectOf<Expectations>(expectationFields)

/** Each arm that an expectation names, by the field that names it. */
export function armsNamedIn({ noWorse = [], noRegression = [] }: Expectations): Record<string, string[]> {
  const named = (entries: typeof noRegression): string[] => entries.flatMap(({ arm, than }) => [arm, than])
  return { noWorse: named(noWorse), noRegression: named(noRegression) }
}
