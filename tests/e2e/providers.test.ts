import { expect, onTestFinished, test } from 'vitest'
import { plainFolder } from './support/plain-folder.ts'
import { startVendors } from './support/vendors.ts'

/** A live run of `api` on a server that keeps nothing, against a stand-in that answers as gpt-oss-20b. */
async function liveRun(answer, { agent = 'api', fields = '' } = {}) {
  const vendors = await startVendors(answer)
  onTestFinished(vendors.close)
  const yaml = (agent) => `${fields}
arms:
  only: { agent: ${agent}, builtIns: [Write], server: { command: node, args: [server.mjs], data: [] } }
tasks:
  - { id: one, prompt: 'Behave: now', contains: Done }
`
  const folder = plainFolder({ 'trials.yaml': yaml(agent) })
  const run = (n, env, model = 'gpt-oss-20b') =>
    folder.cli(['run', '--model', model, '--n', `${n}`, '--run', 'a', '--out', 'out'], { ...vendors.env, ...env })
  const records = () =>
    folder.list('out').flatMap((file) => (/\/a\/results\/.*\.json$/.test(file) ? folder.json(`out/${file}`) : []))
  return { ...folder, ...vendors, run, records, setAgent: (other) => folder.write('trials.yaml', yaml(other)) }
}

test("the run's budget stops the trials under way after one more reply, and they are missing", async () => {
  let loops = true
  const { run, requests, records } = await liveRun(
    (_, __, text) =>
      loops ? { call: { name: /"name":"(\w+get_order)"/.exec(text)[1], input: '{}' } } : { text: 'Done.' },
    // Each reply costs $0.10.
    { fields: 'prices: { gpt-oss-20b: { input: 0, output: 2000 } }' },
  )
  const first = await run(4, { TRIALS_BUDGET_USD: '1', TRIALS_CONCURRENCY: '4' })
  expect([first.exitCode, records()], first.all).toEqual([1, []])
  expect(first.all).toMatch(/4 of the selected trials were not finished\. The run has spent \$1\.[0-4]0 of its \$1\./)
  expect(requests.length).toBeLessThanOrEqual(14)

  loops = false
  const paid = requests.length
  await run(4, { TRIALS_BUDGET_USD: '1' })
  expect(requests).toHaveLength(paid)
  const { exitCode, all } = await run(4, { TRIALS_BUDGET_USD: '5' })
  expect([exitCode, records().map(({ metrics }) => metrics.totalCostUsd)], all).toEqual([0, [0.1, 0.1, 0.1, 0.1]])
})

test('an unknown error is shown in its own words, and many in a row stop the run', async () => {
  const { run, requests } = await liveRun(() => ({ status: 400, text: 'The moon is in the wrong phase.' }))
  const { exitCode, all } = await run(12, { TRIALS_CONCURRENCY: '1', TRIALS_RETRIES: '0' })
  expect([exitCode, requests.length]).toEqual([1, 8])
  expect(all).toMatch(
    /4 of the selected trials were not started\. .* 8 attempts in a row\..*The moon is in the wrong phase/,
  )
})

test('api takes a temperature and a seed from YAML, which a resume must keep, and another model is named', async () => {
  const { run, requests, setAgent, list, read } = await liveRun(() => ({ text: 'Done.' }), {
    agent: '{ name: api, temperature: 0.2, seed: 7 }',
  })
  const { exitCode, all } = await run(1, {}, 'qwen3')
  expect(exitCode, all).toBe(0)
  expect(JSON.parse(requests[0].text)).toMatchObject({ temperature: 0.2, seed: 7 })
  expect(all).toContain('Arm "only" asked for qwen3, and gpt-oss-20b answered.')
  expect(all).toContain('No price is known for gpt-oss-20b at http://127.0.0.1:')
  const report = list('out').find((file) => file.endsWith('report.md'))
  expect(read(`out/${report}`)).toContain('asked for qwen3, and gpt-oss-20b answered in 1 trial.')

  setAgent('{ name: api, temperature: 1, seed: 7 }')
  const resumed = await run(2, {}, 'qwen3')
  expect([resumed.exitCode, requests.length, resumed.all]).toEqual([
    2,
    1,
    expect.stringContaining('has changed in agent'),
  ])
})
