import { expect, test } from 'vitest'
import { comparisonOf, runFolder, shownFor } from '../report/run-folder.ts'

const CAVEAT = 'Tokenizers differ between vendors and models'

const shown = (remote, options = {}) =>
  shownFor(
    runFolder({
      ...options,
      trial: ({ arm, n }) =>
        arm === 'local'
          ? { tokens: 2000 + n, metrics: { uncachedCostUsd: 0.02 } }
          : { tokens: 1000, pass: n > 1, metrics: { uncachedCostUsd: 0.04 }, ...remote },
    }),
  )

test.each([{ model: 'other' }, { agent: { name: 'codex', version: '1' } }])(
  'arms that differ in %j lead with success, money and time, and not with tokens',
  async (remote) => {
    const { headline, opening, terminal, summary } = await shown(remote)
    expect(headline).toMatch(
      /^\*\*remote passed 5\/6 trials, and local 6\/6\. With no cache, a trial cost \$0\.0400 on remote and \$0\.0200 on local, a ratio of 2\.00.*A trial took 1\.5/,
    )
    expect(headline).not.toContain('fewer tokens')
    expect(opening).toContain(CAVEAT)
    expect(terminal).toMatch(/Success: .*Time: .*Tokens: .*Tokenizers differ/s)
    expect(comparisonOf(summary, 'totalTokens').reason).toContain(CAVEAT)
  },
)

test('an unknown price is not taken for none', async () => {
  const { headline, summary } = await shown({ model: 'local-model', metrics: { uncachedCostUsd: null } })
  expect(headline).toContain('a trial cost an unknown sum on remote and $0.0200 on local.')
  expect(summary.acrossModels).toMatchObject([{ costUsd: { b: null }, ratio: null }])
})

test('arms with one agent and one model need no such caveat', async () => {
  const { headline, report, summary } = await shown({})
  expect(headline).toContain('fewer tokens')
  expect(report).not.toMatch(/tokenizers/i)
  expect(summary.acrossModels).toEqual([])
})

test("a script's tokens on two agents are compared, and said to be of one vocabulary", async () => {
  const { headline, opening } = await shown({ agent: { name: 'gemini', version: '1' } }, { model: 'scripted' })
  expect(headline).toContain('fewer tokens')
  expect(opening).toContain("One vocabulary counted both sides, and the vendors' own tokenizers differ.")
})
