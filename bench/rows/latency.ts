import { median } from 'd3-array'
import { type Finding, type Row, signedMs } from '../finding.ts'
import { bareLoop } from '../floors/bare-loop.ts'

const ROUNDS = 3

/** Each trial's calls. They take 0 and 100 ms by turns. */
type Latencies = (number | null)[][]

export const latency: Row = async (project) => {
  const compare = async (label: string, env: Record<string, string>, withinMs: number | null): Promise<Finding[]> => {
    const [ours, bare]: [Latencies, Latencies] = [[], []]
    for (let round = 0; round < ROUNDS; round++) {
      const { records } = await project.run('latency', env)
      ours.push(...records.map(({ metrics }) => metrics.perToolCallLatencyMs))
      const { calls } = await bareLoop({ file: 'latency.ts', root: project.dir, env: { ...project.env, ...env } })
      bare.push(
        ...calls.map((trial) => trial.map(({ atMs, result }) => (atMs && result?.atMs ? result.atMs - atMs : null))),
      )
    }
    return [0, 100].map((toolMs) => {
      const [reported, read] = [medianOf(ours, toolMs), medianOf(bare, toolMs)]
      return {
        work: `A ${toolMs} ms tool, ${label}`,
        ours: `${reported.toFixed(1)} ms`,
        against: `${read.toFixed(1)} ms`,
        result: signedMs(reported - read),
        target: withinMs === null ? '' : `± ${withinMs} ms`,
        met: withinMs === null ? null : Math.abs(reported - read) <= withinMs,
      }
    })
  }
  return [
    ...(await compare('one trial at a time', { TRIALS_CONCURRENCY: '1' }, 2)),
    ...(await compare('default concurrency', {}, null)),
  ]
}

/** A trial's first call is left out: it carries the cold start. */
function medianOf(trials: Latencies, toolMs: number): number {
  const calls = trials.flatMap((trial) => trial.filter((_, index) => index > 0 && (index % 2) * 100 === toolMs))
  return median(calls) ?? Number.NaN
}
