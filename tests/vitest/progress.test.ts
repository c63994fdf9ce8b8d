import { expect, test } from 'vitest'
import { Progress } from '../../src/vitest/progress.ts'

test('the time left goes by the trials that ran, and not by stored ones', () => {
  const progress = new Progress(20)
  progress.start(0)
  for (let count = 0; count < 7; count++) progress.finish({ ran: false, spentUsd: 1 }, 0)
  const lines = [60_000, 61_000, 180_000].map((now) => progress.finish({ ran: true, spentUsd: 1.5 }, now))
  expect(lines).toEqual([
    '8 of 20 trials done, $1.50 spent',
    null,
    '10 of 20 trials done, about 10 min left, $1.50 spent',
  ])
})
