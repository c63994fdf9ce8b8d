import { expect, test } from 'vitest'
import { RUN, shopProject } from './support/source.ts'

test('the split of tokens accounts for the whole difference between two versions, and the report shows their diff', async () => {
  const project = shopProject(`tools: 'own', arms: {
    v1: local({ TOOLS: 'get_order', DESCRIPTION: 'Gets an order.' }),
    v2: local({ TOOLS: 'get_order,refund', DESCRIPTION: 'Gets one <b>whole</b> order.' }),
  }`)
  const { exitCode, all } = await project.run()
  expect(exitCode, all).toBe(0)
  const { tokenUse, arms } = project.json(`${RUN}/summary.json`)
  const [v1, v2] = tokenUse
  expect(tokenUse.map(({ totalTokens }) => totalTokens)).toEqual(arms.map(({ means }) => means.totalTokens))
  expect([v1.requests, v2.definitions - v1.definitions]).toEqual([3, v2.totalTokens - v1.totalTokens])
  expect(v2.tools.find(({ tool }) => tool === 'get_order')).toMatchObject({ calls: 1, results: expect.any(Number) })
  expect(project.read(`${RUN}/report.md`)).toMatch(/From v1 to v2.*refund \| added.*Gets \[-an -\]\{\+one <b>whole/s)
  expect(project.read(`${RUN}/report.html`)).not.toContain('<b>whole')

  await project.run({ TRIALS_ARMS: 'v2', TRIALS_RUN: 'alone' })
  expect(project.read('out/shop/alone/report.md').split('\n').slice(0, 12).join('\n')).toMatch(
    /A trial took about [\d,]+ tokens: about [\d.]+% for the tools' definitions.*get_order (cost the most and )?took the most time.*\| Tool \| Definition/s,
  )
})
