import { sum } from 'd3-array'
import { z } from 'zod'
import { JOBS_DIR } from '../store/layout.ts'
import { cellsOf, type StoredRun } from '../store/read/run.ts'
import { distinct } from '../system/lists.ts'

/** The judge's work. Its verdicts are model-labelled, and its cost is in no arm's figures. */
export interface Judging {
  /** Each as `MODEL on AGENT`. */
  judges: string[]
  /** For the trials, their earlier attempts and every job's examples. Null when its price is unknown. */
  costUsd: number | null
  arms: { arm: string; passed: number; failed: number; noVerdict: number }[]
}

const gateSchema = z.object({ details: z.object({ costUsd: z.number() }) })

export function summariseJudging(run: StoredRun): Judging | null {
  const of = (arm: string) =>
    cellsOf(run, arm).flatMap(({ trials }) => trials.flatMap(({ judgement }) => judgement ?? []))
  const all = run.arms.flatMap(({ name }) => of(name))
  if (all.length === 0) return null
  const earlier = run.store.list(JOBS_DIR).filter((path) => path.endsWith('/judge.json'))
  const gates = [
    run.gates.find(({ gate }) => gate === 'judge'),
    ...earlier.map((path) => run.store.tryJson(`${JOBS_DIR}/${path}`, gateSchema)),
  ]
  const attempts = run.cells.flatMap((cell) => cell.attempts)
  const besides =
    sum(gates, (gate) => gateSchema.safeParse(gate).data?.details.costUsd) +
    sum(attempts, ({ judgement }) => judgement?.costUsd)
  return {
    judges: distinct(all, ({ model, agent }) => `${model} on ${agent}`),
    costUsd: all.every(({ costUsd }) => costUsd === null) ? null : besides + sum(all, ({ costUsd }) => costUsd),
    arms: run.arms.map(({ name }) => {
      const count = (verdict: string | null): number => of(name).filter((one) => one.verdict === verdict).length
      return { arm: name, passed: count('pass'), failed: count('fail'), noVerdict: count(null) }
    }),
  }
}
