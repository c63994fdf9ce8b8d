import { isDeepStrictEqual } from 'node:util'
import { expectationFields } from '../../core/expectations-schema.ts'
import { SCRIPTED } from '../../core/script.ts'
import type { Settings } from '../../core/settings.ts'
import type { Manifest } from '../../store/manifest.ts'
import { changesJudgement } from '../../store/manifest.ts'

type Amendment = Manifest['amendments'][number]

const NAMES: Record<Amendment['field'], string> = {
  margin: 'The margin',
  expect: '"expect"',
  budgetUsd: "The run's budget in dollars",
  trialBudgetUsd: 'The cap on a trial in dollars',
}

/** The amendments of both, and between them what the later one changed. */
export function joinAmendments(earlier: Manifest, later: Manifest): Amendment[] {
  const [job = ''] = later.jobs.map(({ id }) => id).filter((id) => !earlier.jobs.some((other) => other.id === id))
  const own = later.amendments.filter((one) => !earlier.amendments.some((other) => isDeepStrictEqual(one, other)))
  const [before, now] = [termsOf(earlier), termsOf(later)]
  const between = (Object.keys(NAMES) as Amendment['field'][]).flatMap((field) => {
    const after = own.find((amendment) => amendment.field === field)?.before ?? now[field]
    const isSame = before[field] === undefined || after === undefined || isDeepStrictEqual(before[field], after)
    return isSame ? [] : { job, field, before: before[field], after }
  })
  return [...earlier.amendments, ...between, ...own]
}

/** A scripted run spends nothing, so its caps mean nothing. */
function termsOf({ margin, expect, settings }: Manifest): Partial<Record<Amendment['field'], unknown>> {
  const { model, budgetUsd, trialBudgetUsd } = settings
  const known = Object.entries(expect).filter(([name]) => name in expectationFields)
  const caps = model === SCRIPTED ? {} : { budgetUsd, trialBudgetUsd }
  return { margin, expect: JSON.parse(JSON.stringify(Object.fromEntries(known))), ...caps }
}

export function describeAmendment(amendment: Amendment): string {
  const { field, before, after } = amendment
  const label = changesJudgement(amendment) ? ' The run is labelled exploratory.' : ''
  return `${NAMES[field]} was ${JSON.stringify(before)}, and is now ${JSON.stringify(after)}.${label}`
}

/** A trial that reaches its cap fails, so a resume never raises it. */
export function withKeptCap(settings: Settings, earlier: Manifest | undefined): Settings {
  const cap = earlier?.settings.trialBudgetUsd
  if (cap === undefined || settings.model === SCRIPTED) return settings
  return { ...settings, trialBudgetUsd: Math.min(settings.trialBudgetUsd, cap) }
}
