import { type Row, timeRatio } from '../finding.ts'
import { bareLoop } from '../floors/bare-loop.ts'
import { measure } from '../measure.ts'
import { CHECKOUT, readRecords } from '../project.ts'

export const github: Row = async (project) => {
  const env = { ...project.env, TRIALS_GITHUB: 'embedded', TRIALS_RUN: 'run' }
  const ours = await measure({ command: 'npx', args: ['vitest', 'run', '--project', 'github'], env, cwd: CHECKOUT })
  const records = readRecords(project.path('out/github/run'))
  const floor = await bareLoop('experiments/github/experiment.ts', CHECKOUT, env)

  const listed = (trials: { name: string }[][]): string =>
    String(trials.map((calls) => calls.map(({ name }) => name).join(' ')).sort())
  if (listed(floor.calls) !== listed(records.map(({ metrics }) => metrics.toolCalls)))
    throw new Error('The bare loop made other tool calls than the run.')
  return [timeRatio(`The scripted matrix, ${records.length} trials`, ours, { ms: floor.ms, peakMb: null }, 1.15)]
}
