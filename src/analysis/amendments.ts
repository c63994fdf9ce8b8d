import { groups } from 'd3-array'
import type { Manifest } from '../store/manifest.ts'
import { formatUsd } from '../system/text/format.ts'
import { marginOf } from './wording.ts'

export interface Amendment {
  field: Manifest['amendments'][number]['field']
  began: unknown
  now: unknown
}

const NAMES: Record<Amendment['field'], string> = {
  margin: 'the margin',
  expect: 'the expectations',
  budgetUsd: 'the cap on the run',
  trialBudgetUsd: 'the cap on a trial',
}

/** Each field that was changed, with its first value and its last. */
export function summariseAmendments(changes: Manifest['amendments']): Amendment[] {
  return groups(changes, ({ field }) => field).map(([field, ofField]) => ({
    field,
    began: ofField[0]?.before ?? null,
    now: ofField.at(-1)?.after ?? null,
  }))
}

export function describeAmendment({ field, began, now }: Amendment): string {
  const [first, last] = [describeValue(field, began), describeValue(field, now)]
  return `The run began with ${NAMES[field]} set to ${first}, and ${first === last ? 'has that again after a change' : `now has ${last}`}.`
}

function describeValue(field: Amendment['field'], value: unknown): string {
  if (typeof value === 'number') return field === 'margin' ? marginOf(value) : formatUsd(value)
  const text = JSON.stringify(value)
  return value === null || text === '{}' ? 'none' : text
}
