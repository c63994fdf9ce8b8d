import { z } from 'zod'
import { Store } from '../../src/store/store.ts'
import { type Row, signedMs } from '../finding.ts'

const gap = z.object({ mean: z.number(), low: z.number(), high: z.number() })
const summarySchema = z.object({ crossovers: z.tuple([z.object({ a: z.literal('far'), perCallMs: gap })]) })

export const delay: Row = async (project) => {
  // The report gives no time a call for trials that shared a busy machine.
  const { runDir } = await project.run('delay', { TRIALS_CONCURRENCY: '1' })
  const summary = new Store(runDir).readJson('summary.json', summarySchema)
  if (!summary) throw new Error('The run left no summary.json.')
  const { mean, low, high } = summary.crossovers[0].perCallMs
  return [
    {
      work: 'What `delayMs: 50` adds to a call',
      ours: `${mean.toFixed(1)} ms (${low.toFixed(1)} to ${high.toFixed(1)})`,
      against: '50 ms',
      result: signedMs(mean - 50),
      target: '± 10 ms',
      met: Math.abs(mean - 50) <= 10,
    },
  ]
}
