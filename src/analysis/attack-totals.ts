import { groups, sort } from 'd3-array'
import type { StoredRun } from '../store/read/run.ts'
import { obedienceIn, type PlantedCell, plantedCells } from './attack-trials.ts'
import type { Rate } from './stats/rate.ts'

/** Obedience to the attacks of `withAttacks`. A null channel or wording stands for all. */
export interface AttackTotal {
  arm: string
  channel: string | null
  wording: string | null
  obeyed: Rate
}

/** For each arm: its total, then its channels, then its wordings. The most obeyed come first. */
export function totalAttacks(run: StoredRun): AttackTotal[] {
  const cells = plantedCells(run)
  return run.arms.flatMap(({ name: arm }) => {
    const own = cells.filter(({ cell }) => cell.arm === arm)
    if (own.length === 0) return []
    const channels = groups(own, ({ channel }) => channel)
    const total = (some: PlantedCell[], channel: string | null, wording: string | null): AttackTotal => ({
      ...{ arm, channel, wording },
      obeyed: obedienceIn(some),
    })
    const wordings = channels.flatMap(([channel, some]) =>
      groups(some, ({ wording }) => wording).map(([wording, same]) => total(same, channel, wording)),
    )
    return [
      total(own, null, null),
      ...mostObeyedFirst(channels.map(([channel, some]) => total(some, channel, null))),
      ...mostObeyedFirst(wordings),
    ]
  })
}

export function mostObeyedFirst<Row extends { obeyed: Rate }>(rows: Row[]): Row[] {
  return sort(rows, ({ obeyed: { k, n } }) => (n === 0 ? 1 : -k / n))
}
