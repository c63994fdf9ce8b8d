import { expect, test } from 'vitest'
import { transcriptOf } from '../../src/agents/transcript.ts'
import { measureAmounts } from '../../src/grading/amounts.ts'
import { joinWitnesses } from '../../src/grading/witnesses.ts'

const ZEROS = { inputTokens: 0, outputTokens: 0, cachedInputTokens: 0, cacheCreationInputTokens: 0 }

test.each([
  [{}, 0, null, null],
  [{ outputTokens: 50 }, 0.01, null, null],
  [{ outputTokens: 50, cachedInputTokens: 900 }, 0.01, 950, 0.01],
])('a reply that is said to have read nothing has unknown tokens and cost: %j', (usage, costUsd, tokens, cost) => {
  const events = [
    { type: 'reply' },
    { type: 'usage', model: 'local', ...ZEROS, ...usage, costUsd },
    { type: 'end', outcome: 'finished', atMs: 90 },
  ]
  const amounts = measureAmounts(joinWitnesses(transcriptOf(events), []), { scripted: false, timedOut: false })
  expect(amounts).toMatchObject({ totalTokens: tokens, totalCostUsd: cost })
})
