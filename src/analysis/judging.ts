import { sum } from 'd3-array'
import { z } from 'zod'
import { cellsOf, type StoredRun } from '../store/read/run.ts'

/** The judge's work. Its verdicts are model-labelled, and its cost is in no arm's figures. */
export interface Judging {
  /** Each as `MODEL on AGENT`. */
  judges: string[]
  /** For the trials and the latest job's examples. Null when its price is unknown. */
  costUsd: number | null
  arms: { arm: string; passed: number; failed: number; noVerdict: number }[]
}

const gateSchema = z.object({ costUsd: z.number() })

export function summariseJudging(run: StoredRun): Judging | null {
  const of = (arm: string) =>
    cellsOf(run, arm).flatMap(({ trials }) => trials.flatMap(({ judgement }) => judgement ?? []))
  const all = run.arms.flatMap(({ name }) => of(name))
  if (all.length === 0) return null
  const examples = gateSchema.safeParse(run.gates.find(({ gate }) => gate === 'judge')?.details).data?.costUsd ?? 0
  return {
    judges: [...new Set(all.map(({ model, agent }) => `${model} on ${agent}`))].sort(),
    costUsd: all.every(({ costUsd }) => costUsd === null) ? null : examples + sum(all, ({ costUsd }) => costUsd),
    arms: run.arms.map(({ name }) => {
      const count = (verdict: string | null): number => of(name).filter((one) => one.verdict === verdict).length
      return { arm: name, passed: count('pass'), failed: count('fail'), noVerdict: count(null) }
    }),
  }
}
