import { type Row, seconds, timeRatio } from '../finding.ts'
import { bareLoop } from '../floors/bare-loop.ts'
import { type Cost, measure } from '../measure.ts'
import { CHECKOUT, readRecords } from '../project.ts'

const listCalls = (trials: { name: string }[][]): string =>
  String(trials.map((calls) => calls.map(({ name }) => name).join(' ')).sort())

export const github: Row = async (project) => {
  const env = { ...project.env, TRIALS_GITHUB: 'embedded', TRIALS_RUN: 'run' }
  const startedAt = Date.now()
  const ours = await measure({ command: 'npx', args: ['vitest', 'run', '--project', 'github'], env, cwd: CHECKOUT })
  const records = readRecords(project.path('out/github/run'))
  const leadMs = Math.min(...records.map(({ timestamp }) => Date.parse(timestamp))) - startedAt

  const floor = async (withWorlds: boolean): Promise<Cost> => {
    const loop = await bareLoop({ file: 'experiments/github/experiment.ts', root: CHECKOUT, env, withWorlds })
    if (listCalls(loop.calls) === listCalls(records.map(({ metrics }) => metrics.toolCalls))) return loop
    throw new Error('The bare loop made other tool calls than the run.')
  }
  return [
    timeRatio(`The scripted matrix, ${records.length} trials`, ours, await floor(false), 1.15),
    timeRatio("Against a loop with the tasks' own set-up and cleanup", ours, await floor(true), null),
    { work: 'Start-up and gates', ours: seconds(leadMs), against: '', result: '', target: '', met: null },
  ]
}
