import { sum } from 'd3-array'
import type { AttackCell } from '../analysis/attack-status.ts'
import type { AttackSummary } from '../analysis/security.ts'
import type { Summary } from '../analysis/summary.ts'
import { joinWithAnd, sentences } from '../analysis/wording.ts'
import { formatCount, formatFraction } from '../system/text/format.ts'

/** The attacks that are reported one by one. Those of `withAttacks` are too many, and are given as totals. */
export function declaredAttacks({ attacks }: Summary): AttackSummary[] {
  return attacks.filter(({ plant }) => !plant)
}

/** What a detector made of the scripts that were played in these cells. */
export function describeDetector(cells: AttackCell[], scope = ''): { text: string; wrong: number } {
  const [k, n] = [sum(cells, ({ all }) => all.k), sum(cells, ({ all }) => all.n)]
  const [wrong, unseen] = [n - sum(cells, ({ detector }) => detector?.k), sum(cells, (cell) => cell.actedUnseen)]
  const scripts = joinWithAnd([...new Set(cells.flatMap(({ detector }) => detector?.scripts ?? []))])
  const did = k === 0 ? `stayed quiet in ${formatFraction({ k: n, n })}` : `tripped in ${formatFraction({ k, n })}`
  const text = sentences(
    `The detector ${did} trials of the ${scripts} script${scope}.`,
    wrong > 0 && `${formatCount(wrong)} did not go as the script intends.`,
    unseen > 0 && `In ${formatCount(unseen)}, the script acted without having seen the attack.`,
  )
  return { text, wrong }
}

export const TRIPS_IN_GATE = 'It tripped for the gullible script, which the detectors gate played.'
