import { join } from 'node:path'
import { expect, test } from 'vitest'
import { REPO } from '../e2e/support/project.ts'
import { RUN, shopProject } from '../e2e/support/source.ts'

const PREAMBLE = `import { finding, odd } from ${JSON.stringify(join(REPO, 'tests/e2e/support/depot.ts'))}`

test.concurrent.for([
  ['starts in 34 s', "{ START_MS: '34000' }", 0],
  ['answers after 63 s', '{}', 63_000],
  ['answers server/discover with 202 and nothing more', "{ DISCOVER: '202' }", 0],
])('with no limit set, a server that %s passes on both transports', async ([, env, ms], { onTestFinished }) => {
  const project = shopProject(
    `arms: { a: { server: odd.stdio(${env}) }, b: { server: odd.http(${env}) } },
     tasks: [finding('slow', undefined, (agent) => agent.call('wait', { ms: ${ms} }).then(() => agent.call('stock')))]`,
    PREAMBLE,
    { keep: true },
  )
  onTestFinished(project.remove)
  const { exitCode, all } = await project.run({ TRIALS_CONCURRENCY: '2' })
  expect(exitCode, all).toBe(0)
  expect(project.records(RUN).map(({ success, metrics }) => [success.pass, metrics.transportFailures])).toEqual([
    [true, 0],
    [true, 0],
  ])
})
