import { median } from 'd3-array'
import { type Row, timeRatio } from '../finding.ts'
import { bareLoop } from '../floors/bare-loop.ts'
import { type Cost, inTurn, measure } from '../measure.ts'
import { CHECKOUT, readRecords } from '../project.ts'

const listCalls = (trials: { name: string }[][]): string[] =>
  trials.map((calls) => calls.map(({ name }) => name).join(' ')).sort()

export const github: Row = async (project) => {
  const env = { ...project.env, TRIALS_GITHUB: 'embedded' }
  const leadsMs: number[] = []
  let calls: string[] = []

  const run = async (): Promise<Cost> => {
    const name = `run-${leadsMs.length}`
    const startedAt = Date.now()
    const args = ['vitest', 'run', '--project', 'github']
    const cost = await measure({ command: 'npx', args, env: { ...env, TRIALS_RUN: name }, cwd: CHECKOUT })
    const records = readRecords(project.path('out/github', name))
    leadsMs.push(Math.min(...records.map(({ timestamp }) => Date.parse(timestamp))) - startedAt)
    calls = listCalls(records.map(({ metrics }) => metrics.toolCalls))
    return cost
  }
  const loop = async (): Promise<Cost> => {
    const looped = await bareLoop({ file: 'experiments/github/experiment.ts', root: CHECKOUT, env, withWorlds: true })
    if (String(listCalls(looped.calls)) === String(calls)) return looped
    throw new Error('The bare loop made other tool calls than the run.')
  }

  const [ours, bare, empty] = await inTurn(3, run, loop, () => project.emptyVitest('npx'))
  const lead = { ms: median(leadsMs) ?? Number.NaN, peakMb: null }
  return [
    timeRatio(`The scripted matrix, ${calls.length} trials`, ours, bare, 1.1),
    timeRatio('Before the first trial, against npx and Vitest on one empty test', lead, empty, 3),
  ]
}
