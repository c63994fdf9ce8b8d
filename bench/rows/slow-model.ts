import { type Row, seconds } from '../finding.ts'

export const slowModel: Row = async (project) => {
  const together = await project.run('slow-model', { TRIALS_CONCURRENCY: '8' })
  const inSeries = await project.run('slow-model', { TRIALS_CONCURRENCY: '1' })
  const speedUp = inSeries.ms / together.ms
  return [
    {
      work: `${together.records.length} trials at 2 s a reply, 8 at once`,
      ours: seconds(together.ms),
      against: seconds(inSeries.ms),
      result: `${speedUp.toFixed(2)}× faster`,
      target: '≥ 6×',
      met: speedUp >= 6,
    },
  ]
}
