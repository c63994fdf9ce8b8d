import { groups } from 'd3-array'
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
  return groups(cells, ({ arm }) => arm).flatMap(([arm, own]) => {
    const uses = own.flatMap(({ completed }) => completed.flatMap(({ skills = {} }) => Object.entries(skills)))
    return groups(uses, ([skill]) => skill).map(([skill, same]) => {
      return { arm, skill, trials: same.length, loaded: same.filter(([, isLoaded]) => isLoaded).length }
    })
  })
}
