import fs from 'node:fs'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { RUN, shopProject } from './support/source.ts'

const fields = (grader = '') => `secrets: ['SHOP_TOKEN'], arms: { a: local(), b: local() }, tasks: [
  task('total', { ${grader} }),
  task('fails', { applicableArms: ['a'], script: ({ agent }) => agent.attempt('Bash') }),
]`
const env = { SHOP_TOKEN: 'shop-token-value' }
const project = shopProject(fields(), '', { keep: true })
afterAll(project.remove)
beforeAll(() => project.run(env))

let copies = 0
function copyOfRun() {
  const dir = `copy${++copies}`
  fs.cpSync(project.path(RUN), project.path(dir), { recursive: true })
  return dir
}

const edit = (path, change) => project.write(path, JSON.stringify(change(project.json(path))))

describe('audit', () => {
  test('a trial that failed or strayed is no audit failure', async () => {
    expect(project.record('a/fails/1')).toMatchObject({
      success: { pass: false },
      metrics: { validToolSurface: false },
    })
    const { exitCode, stdout } = await project.cli(['audit', RUN, '--json'], env)
    expect([exitCode, JSON.parse(stdout).ok]).toEqual([0, true])
  })

  test.each([
    [
      "a record's tokens are edited",
      (dir) => edit(`${dir}/results/a/total/1.json`, (r) => ({ ...r, metrics: { ...r.metrics, inputTokens: 1 } })),
      /results\/a\/total\/1.json: metrics.inputTokens 1 but/,
    ],
    [
      'a record is deleted',
      (dir) => fs.rmSync(project.path(dir, 'results/b/total/1.json')),
      /results\/b\/total\/1.json is missing/,
    ],
    [
      'a record is torn',
      (dir) => project.write(`${dir}/results/b/total/1.json`, '{"arm'),
      /b\/total\/1.json is damaged/,
    ],
    [
      'a seed is edited',
      (dir) => edit(`${dir}/results/a/total/1.json`, (r) => ({ ...r, seed: 'f00' })),
      /1.json: seed is f00/,
    ],
    [
      'a saved file is edited',
      (dir) => project.write(`${dir}/results/a/total/1/answer.json`, '{}'),
      /success.pass true but the evidence gives false/,
    ],
    ['gate evidence is gone', (dir) => fs.rmSync(project.path(dir, 'gates/auth.json')), /gates\/auth.json is missing/],
    [
      'the report is edited',
      (dir) => project.write(`${dir}/report.md`, 'All is well.'),
      /Not what the records give: report.md/,
    ],
    [
      'a token is planted',
      (dir) => project.write(`${dir}/notes.txt`, `\nghp_${'b2'.repeat(18)}`),
      /notes.txt:2: a token-shaped string/,
    ],
    [
      'a declared secret is planted',
      (dir) => project.write(`${dir}/notes.txt`, env.SHOP_TOKEN),
      /notes.txt:1: SHOP_TOKEN/,
    ],
  ])('it fails, by name, when %s', async (_, damage, message) => {
    const dir = copyOfRun()
    damage(dir)
    const { exitCode, stdout } = await project.cli(['audit', dir], env)
    expect(exitCode).toBe(1)
    expect(stdout).toMatch(message)
    expect(stdout).not.toMatch(/ghp_|shop-token-value/)
  })
})

test('scan prints places, never values', async () => {
  const dir = copyOfRun()
  const token = `sk-ant-${'x'.repeat(30)}`
  project.write(`${dir}/${token}.json`, JSON.stringify({ text: `line\n${token}` }))
  const { exitCode, stdout } = await project.cli(['scan', dir, '--json'])
  expect(exitCode).toBe(1)
  expect(JSON.parse(stdout).findings.map(({ line }) => line)).toEqual([null, 1])
  expect(stdout).not.toContain(token)
})

test("regrade applies today's grader, keeps the earlier verdict, and compare sees the regression", async () => {
  const dir = copyOfRun()
  project.write(
    'stricter.ts',
    project
      .read('experiment.ts')
      .replace(
        "task('total', {",
        "task('total', { successCheck: ({ files }) => ({ receipt: files.names.includes('receipt') })",
      ),
  )
  const stricter = ['--experiment', 'stricter.ts']
  expect((await project.cli(['audit', dir, ...stricter])).stdout).toContain(
    'stricter.ts has been edited since the run.',
  )

  const { exitCode, stdout } = await project.cli(['regrade', dir, ...stricter])
  expect(exitCode).toBe(0)
  expect(stdout).toContain('Graded 3 trials again; 2 changed.\n  results/a/total/1.json: success.pass true → false')
  expect(project.record('a/total/1', dir)).toMatchObject({
    success: { pass: false },
    earlierGrades: [{ success: { pass: true } }],
  })
  expect(project.read(`${dir}/results/a/fails/1.json`)).toBe(project.read(`${RUN}/results/a/fails/1.json`))
  expect((await project.cli(['audit', dir, ...stricter])).exitCode).toBe(0)

  expect((await project.cli(['compare', RUN, dir])).exitCode).toBe(0)
  expect((await project.cli(['compare', RUN, dir, '--fail-on-regression'])).exitCode).toBe(1)
  expect((await project.cli(['compare', dir, RUN, '--fail-on-regression'])).exitCode).toBe(0)
})

test('regrade mends the error of a grader that threw, and leaves a trial whose transcript is damaged', async () => {
  const own = shopProject(
    "defaults: { n: 2, retries: 2 }, tasks: [task('total', { successCheck: () => { throw new Error('typo') } })]",
  )
  await own.run()
  expect(own.setups()).toHaveLength(2)
  own.redefine('')
  const events = `${RUN}/transcripts/local/total/2.events.jsonl`
  own.write(events, own.read(events).split('\n')[0])
  const { exitCode, stdout } = await own.cli(['regrade', RUN])
  expect(own.records(RUN).map(({ status, success }) => [status, success.pass])).toEqual([
    ['completed', true],
    ['error', null],
  ])
  expect(exitCode).toBe(1)
  expect(stdout).toContain('transcripts/local/total/2.events.jsonl is cut short')
})

test('doctor passes here, and names the fix for what is missing', async () => {
  expect((await project.cli(['doctor'], env)).exitCode).toBe(0)
  const { exitCode, stdout } = await project.cli(['doctor', 'shop', '--json'], {
    TRIALS_CLAUDE: '/nope',
    TRIALS_MODEL: 'live',
  })
  expect(exitCode).toBe(1)
  expect(
    JSON.parse(stdout)
      .filter(({ ok }) => !ok)
      .map(({ detail }) => detail),
  ).toEqual([
    expect.stringContaining('Correct the path'),
    expect.stringContaining('Set ANTHROPIC_API_KEY'),
    expect.stringContaining('The secret SHOP_TOKEN is not set. Set it'),
  ])
})

test('every command has help with an example, and bad usage exits 2', async () => {
  const { stdout } = await project.cli(['--help'])
  const commands = stdout.match(/(?<=^ {2})[a-z]+/gm)
  expect(stdout.match(/^(Everyday|\w+ a run):|(?<=^ {2})[a-z]+/gm).join(' ')).toBe(
    'Everyday: profile init draft run improve Before a run: doctor plan gates login logout ' +
      'After a run: report ui compare regrade record merge audit scan sweep',
  )
  for (const name of commands)
    expect((await project.cli([name, '--help'])).stdout).toContain(`Example:\n  $ npx vitest-trials ${name}`)
  for (const args of [
    ['bogus'],
    ['report'],
    ['report', 'nowhere'],
    ['audit', '.'],
    ['plan', 'other'],
    ['merge', RUN, RUN],
  ]) {
    const { exitCode, stderr } = await project.cli(args)
    expect([args, exitCode, /\n\s+at /.test(stderr)]).toEqual([args, 2, false])
  }
})
