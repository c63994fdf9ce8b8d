import fs from 'node:fs'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { says, startModel, uses } from './support/model.ts'
import { plainFolder } from './support/plain-folder.ts'
import { createProject, REPO } from './support/project.ts'

const SERVER = 'server: { command: node, args: [server.mjs] }'
const task = (id, cents = 4200) =>
  `  - { id: ${id}, prompt: What is order 7?, contains: ${cents}, calls: [{ tool: get_order, input: { id: 7 }, returns: ${cents} }] }\n`
const TRIALS = `${SERVER}\ntasks:\n${task('total')}`

test('init and run work in a folder with no JavaScript project, and leave only the run', async () => {
  const folder = plainFolder()
  const init = await folder.cli(['init', '--', 'node', 'server.mjs'])
  expect(init.stdout).toContain('Run it, with no key and at no cost: npx vitest-trials run')
  expect(folder.read('trials.yaml').split('\n').length).toBeLessThan(10)

  const { exitCode, all } = await folder.run()
  expect(exitCode, all).toBe(0)
  expect(all).toContain('Report: runs/a/report.md')
  // Vitest 5 keeps a token of its own in HOME.
  expect(
    fs
      .readdirSync(folder.dir)
      .filter((name) => name !== 'home')
      .sort(),
  ).toEqual(['runs', 'server.mjs', 'tmp', 'trials.yaml'])
  expect([fs.readdirSync(folder.path('runs')), folder.read('runs/.gitignore')]).toEqual([['.gitignore', 'a'], '*\n'])
  expect([fs.readdirSync(folder.path('tmp')), folder.leftovers()]).toEqual([[], []])

  for (const args of [
    ['plan', '--n', '2'],
    ['doctor'],
    ['gates', 'trials'],
    ['regrade', 'runs/a'],
    ['audit', 'runs/a'],
  ]) {
    const result = await folder.cli(args)
    expect(result.exitCode, result.all).toBe(0)
  }
})

test('a red trial exits with 1, and its command runs that trial alone', async () => {
  const folder = plainFolder({ 'trials.yaml': TRIALS + task('wrong', 17) })
  const { exitCode, stdout } = await folder.run(['--n', '2', '--tasks', 'wr*'])
  expect([exitCode, folder.has('.vitest-attachments')]).toEqual([1, false])
  expect(stdout).toMatch(/✗ wrong on today #1\n.*expected "17"/s)

  const command = /TRIALS_[^<]*npx vitest-trials run [^<]*--n 2[^<]*/.exec(folder.read('runs/a/report.html'))[0]
  const line = `${command.replace('npx vitest-trials', `node ${REPO}/bin/vitest-trials.js`)} --run b`
  await execa('sh', ['-c', line], { cwd: folder.dir, reject: false, extendEnv: false, env: { PATH: process.env.PATH } })
  expect(folder.records('runs/b').map(({ seed }) => seed)).toEqual([
    folder.json('runs/a/results/today/wrong/2.json').seed,
  ])
})

test('a mistake in the file exits with 2 before anything is made, and a failed gate with 1', async () => {
  const folder = plainFolder({ 'trials.yaml': TRIALS.replace('args', 'arg') })
  const typo = await folder.run()
  expect([typo.exitCode, typo.all, folder.has('runs')]).toEqual([
    2,
    'trials.yaml:1: "arg" is not a field here. Did you mean args?',
    false,
  ])
  folder.write('trials.yaml', TRIALS.replace('get_order', 'get_ordr'))
  const gate = await folder.run()
  expect([gate.exitCode, gate.stdout]).toEqual([
    1,
    expect.stringContaining('trials.yaml:3: No server has a tool named get_ordr'),
  ])
})

test('two experiments in one folder that start together under one name get a folder each, and resume their own', async () => {
  const folder = plainFolder({ 'one.yaml': TRIALS, 'two.yaml': TRIALS })
  const both = (args) => Promise.all(['one.yaml', 'two'].map((name) => folder.run([name, ...args])))
  expect((await both([])).map(({ exitCode }) => exitCode)).toEqual([0, 0])
  expect((await both(['--n', '2'])).map(({ exitCode }) => exitCode)).toEqual([0, 0])
  const runs = fs.readdirSync(folder.path('runs')).filter((name) => name !== '.gitignore')
  expect(
    runs
      .map((run) =>
        folder
          .records(`runs/${run}`)
          .map(({ experiment }) => experiment)
          .join(),
      )
      .sort(),
  ).toEqual(['one,one', 'two,two'])
})

test('a resume takes more tasks and arms in data, and names any other change', { tags: 'slow' }, async () => {
  const folder = plainFolder({ 'trials.yaml': `${SERVER}\ntasks: tasks.yaml`, 'tasks.yaml': task('total') })
  await folder.run()
  const after = async (name, change, env = {}) => {
    const before = folder.read(name)
    folder.write(name, change(before))
    const { exitCode, all } = await folder.run([], env)
    if (exitCode !== 0) folder.write(name, before)
    return `${exitCode} ${all}`
  }
  expect(await after('tasks.yaml', (text) => text.replace('order 7', 'order 8'))).toMatch(
    /^2 .*Task "total" has changed in prompt/s,
  )
  expect(await after('tasks.yaml', (text) => `# Mine\n${text}`)).toMatch(/^2 .*tasks.yaml has been edited/s)
  expect(await after('trials.yaml', (text) => text.replace('mjs', 'mjs, clock'))).toMatch(
    /^2 .*Arm "today" has changed in server.args/s,
  )
  expect(await after('server.mjs', (text) => `${text}\n`)).toMatch(/^2 .*server.mjs has been edited/s)
  expect(await after('tasks.yaml', (text) => text + task('more'))).toMatch(/^0 .*1 of 2 trials ran/s)
  expect(await after('trials.yaml', (text) => `${text}\nvariants: { same: {} }`)).toMatch(/^0 .*2 of 4 trials ran/s)
  expect(await after('tasks.yaml', (text) => text.replace('contains: 4200', 'contains: 42'))).toMatch(
    /^0 .*The grader of "total" has changed/s,
  )
  expect(await after('server.mjs', (text) => `${text}\n`, { TRIALS_RESUME: 'edited' })).toMatch(
    /^0 .*resumed after an edit to server.mjs/s,
  )
})

test("a file that changes while trials run is the server's output, and no edit, unless it is a program", async () => {
  // The server lies in the home folder, outside the project.
  const home = plainFolder()
  const logging = home.read('server.mjs').replace('let inMemory', "fs.appendFileSync(process.argv[3], 'up')\n$&")
  home.write('server.mjs', logging)
  const folder = plainFolder({
    'trials.yaml': TRIALS.replace('server.mjs', `${home.path('server.mjs')}, read-only, ./out.txt, ./limits.txt`),
    'out.txt': '',
    'limits.txt': '1',
  })
  const env = { HOME: home.dir }
  const run = (n) => folder.run(['--agent', 'api', '--n', n], env)
  const audit = async () => (await folder.cli(['audit', 'runs/a'], env)).stdout

  await run('1')
  expect(await audit()).toMatch(/\(left out: out.txt, which changed while trials ran\).*is fit to publish/s)
  const resumed = await run('2')
  expect(resumed.exitCode, resumed.all).toBe(0)

  folder.write('limits.txt', '2')
  home.write('server.mjs', logging.replace('let inMemory', "fs.appendFileSync(process.argv[1], ' ')\n$&"))
  expect((await audit()).match(/\S+(?= has been edited)/g)).toEqual(['~/server.mjs', 'limits.txt'])
  await folder.run(['--agent', 'api', '--n', '3'], { ...env, TRIALS_RESUME: 'edited' })
  expect(folder.json('runs/a/run.json').fingerprint.serverOutputs).toEqual(['out.txt'])
  expect((await audit()).match(/\S+(?= has been edited)/g)).toEqual(['~/server.mjs'])
})

test('--live runs each arm on its own model, and refuses an arm that names none', async () => {
  const model = await startModel({
    answer: (turn) => (turn === 0 ? uses(['mcp__shop__get_order', { id: 7 }]) : says('It is 4200.')),
  })
  const arms = `arms:\n  a: { ${SERVER}, model: claude-sonnet-4-6 }\n  b: { ${SERVER}, model: claude-haiku-4-5 }\n  c: { ${SERVER} }`
  const folder = plainFolder({ 'shop.yaml': `${arms}\ntasks:\n${task('total')}` })
  const env = { ...model.env, TRIALS_MODEL: '', ANTHROPIC_API_KEY: 'dummy-key-for-tests' }
  expect((await folder.run(['shop.yaml', '--live'], env)).all).toContain(
    'A live run needs a model, and arm "c" names none',
  )
  const { exitCode, all } = await folder.run(['shop.yaml', '--live', '--arms', 'a,b', '--out', 'out'], env)
  expect(exitCode, all).toBe(0)
  expect([...new Set(model.requests.map(({ body }) => body.model))].sort()).toEqual([
    'claude-haiku-4-5',
    'claude-sonnet-4-6',
  ])
  expect(folder.records('out/shop/a')).toHaveLength(2)
})

test('run takes an experiment in TypeScript, and a Vitest config takes one in YAML', async () => {
  const code = `import { defineExperiment } from 'vitest-trials'
    const name: string = 'shop'
    export default defineExperiment({ name, server: { command: 'node', args: ['server.mjs'] }, tasks: 'tasks.yaml' })`
  const folder = plainFolder({ 'shop.ts': code, 'tasks.yaml': task('total') })
  const typed = await folder.run(['shop.ts'])
  expect([typed.exitCode, folder.has('node_modules')], typed.all).toEqual([0, false])

  const project = createProject(
    { 'trials.yaml': TRIALS, 'server.mjs': folder.read('server.mjs') },
    { experiments: ['trials.yaml'] },
  )
  const { exitCode, all } = await project.vitest(['run', '--project', 'trials'], { TRIALS_N: '1' })
  expect([exitCode, project.records('out/trials/run').length], all).toEqual([0, 1])
})
