import { flatGroup } from 'd3-array'
import type { StoredRun } from '../store/read/run.ts'

/** How often the model loaded one skill of an arm. */
export interface SkillUse {
  arm: string
  skill: string
  /** Those that completed. */
  trials: number
  loaded: number
}

export function summariseSkills({ cells }: StoredRun): SkillUse[] {
  const uses = cells.flatMap(({ arm, completed }) =>
    completed.flatMap(({ skills = {} }) =>
      Object.entries(skills).map(([skill, isLoaded]) => ({ arm, skill, isLoaded })),
    ),
  )
  return flatGroup(
    uses,
    ({ arm }) => arm,
    ({ skill }) => skill,
  ).map(([arm, skill, same]) => ({
    arm,
    skill,
    trials: same.length,
    loaded: same.filter(({ isLoaded }) => isLoaded).length,
  }))
}
