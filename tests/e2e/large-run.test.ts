import fs from 'node:fs'
import { availableParallelism } from 'node:os'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { RUN, STAND_IN_AGENT, shopProject } from './support/source.ts'

// Enough trials for `regrade` and `scan` to deal them out to helper processes.
const TRIALS = 4001
const fields = (check) => `arms: { baseline: {} }, tasks: [order('plain', { successCheck: ${check} })]`
const project = shopProject(fields('() => ({ lucky: false })'), '', { keep: true })
const recordOf = (trialN) => `${RUN}/results/baseline/plain/${trialN}.json`

afterAll(project.remove)
beforeAll(async () => {
  await project.run({ TRIALS_CLAUDE: STAND_IN_AGENT })
  const first = project.json(recordOf(1))
  const logOf = (trialN, kind) => `${RUN}/transcripts/baseline/plain/${trialN}.${kind}.jsonl`
  const logs = ['events', 'wire'].map((kind) => [kind, project.read(logOf(1, kind))])
  for (let trialN = 1; trialN <= TRIALS; trialN++) {
    project.write(
      recordOf(trialN),
      JSON.stringify({ ...first, trialN, evidence: { ...first.evidence, given: trialN } }),
    )
    for (const [kind, text] of logs) project.write(logOf(trialN, kind), text)
  }
})

test('regrade grades each trial of a large run once, and a failure in any share keeps the old hash', async () => {
  const check = `({ given }) => {
    fs.appendFileSync('graded.log', given + ' ' + process.pid + '\\n')
    if (given === 7) throw new Error('unlucky')
    return { lucky: given % Number(process.env.LUCKY) === 0 }
  }`
  const { fingerprint } = project.json(`${RUN}/run.json`)
  project.redefine(fields(check))
  const { exitCode, stdout } = await project.cli(['regrade', RUN, '--json'], { LUCKY: '1001' })

  const { regraded, changed, failed } = JSON.parse(stdout)
  expect([exitCode, regraded]).toEqual([1, TRIALS - 1])
  expect(changed.map(({ record }) => `${RUN}/${record}`)).toEqual([1001, 2002, 3003].map(recordOf))
  expect(project.json(recordOf(2002)).success.pass).toBe(true)
  expect(failed).toEqual([{ record: 'results/baseline/plain/7.json', reason: 'unlucky' }])
  expect(project.json(`${RUN}/run.json`).fingerprint).toEqual(fingerprint)

  const log = project.read('graded.log').trim().split('\n')
  const distinct = (column) => new Set(log.map((line) => line.split(' ')[column])).size
  expect([log.length, distinct(0), distinct(1)]).toEqual([TRIALS, TRIALS, Math.min(availableParallelism(), 2)])
  expect(project.leftovers()).toEqual([])
})

test("a helper's error is the command's", async () => {
  const { exitCode, stderr } = await project.cli(['regrade', RUN, '--experiment', 'gone.ts'])
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('There is no experiment file at')])
  expect(project.has(`${RUN}/.locks`)).toBe(false)
})

test('scan finds a secret in every share of a large run', async () => {
  const files = [10, 11, 12, 13].map((trialN) => `transcripts/baseline/plain/${trialN}.jsonl`)
  for (const file of files) fs.appendFileSync(project.path(RUN, file), 'a-key-of-the-model\n')
  const { stdout } = await project.cli(['scan', RUN, '--json'], { ANTHROPIC_API_KEY: 'a-key-of-the-model' })
  expect(JSON.parse(stdout).findings.map(({ file, secret }) => [file, secret])).toEqual(
    files.map((file) => [file, 'ANTHROPIC_API_KEY']),
  )
})
