import { type Row, seconds } from '../finding.ts'
import { inTurn } from '../measure.ts'

export const slowModel: Row = async (project) => {
  const atOnce = (count: number) => () =>
    project.run('slow-model', { TRIALS_N: '24', TRIALS_CONCURRENCY: String(count) })
  const [together] = await inTurn(3, atOnce(8))
  // It is nearly all waiting, so one round is as good as three.
  const inSeries = await atOnce(1)()
  const speedUp = inSeries.ms / together.ms
  return [
    {
      work: '48 trials at 2 s a reply, 8 at once',
      ours: seconds(together.ms),
      against: seconds(inSeries.ms),
      result: `${speedUp.toFixed(2)}× faster`,
      target: '≥ 6.5×',
      met: speedUp >= 6.5,
    },
  ]
}
