import { execa } from 'execa'
import { expect, test } from 'vitest'
import { depot, notesFolder } from './support/notes-tasks.ts'
import { REPO } from './support/project.ts'

const ORDER = { id: 'order', prompt: 'What does order 7 cost?', calls: [{ tool: 'get_order', input: { id: 7 } }] }
const CONTROL = /[^\P{Cc}\n]/u

test("no command prints the escape codes in a tool's name or result", async () => {
  const tool = 'get_\u001b[2J\u009b31mred'
  const arms = { odd: { server: depot('escape,read-only') }, plain: { server: depot('read-only') } }
  const folder = notesFolder({ arms, tasks: [{ ...ORDER, calls: [{ tool, returns: 'Yes' }] }] })
  const outputs = [await folder.run(), await folder.cli(['gates', '--json'], { TRIALS_AGENT: 'api' })]
  folder.write('trials.yaml', JSON.stringify({ arms, tasks: [ORDER] }))
  outputs.push(await folder.run(['--run', 'b', '--agent', 'claude-code']))
  for (const { all } of outputs) expect(all).not.toMatch(CONTROL)
  for (const { all } of outputs) expect(all).toMatch(/31mred/)
})

/** Stands in for a disk that fills up once one record is stored. */
const FILLING_DISK = `
  const fs = require('node:fs')
  const isFull = () => fs.existsSync('runs/a/results/server/order/1.json')
  const { writeFileSync: real } = fs
  fs.writeFileSync = (target, ...rest) => {
    if (isFull() && (typeof target === 'number' || /runs\\/a/.test(target)))
      throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' })
    return real(target, ...rest)
  }
  require('node:module').syncBuiltinESMExports()`

test('a full disk stops the run with one message, and the run can be resumed', async () => {
  const experiment = { arms: { server: { server: depot('read-only') } }, tasks: [ORDER] }
  const folder = notesFolder(experiment, {}, { 'full.cjs': FILLING_DISK })
  const env = { NODE_OPTIONS: `--require ${folder.path('full.cjs')}`, TRIALS_CONCURRENCY: '1' }
  const { all, exitCode } = await folder.run(['--n', '4'], env)
  expect(all.match(/Cannot write to .*: the disk is full/g), all).toHaveLength(1)
  expect(all).toContain('3 of the selected trials got no result.')
  expect(all).toMatch(/To resume, once there is room: .*run/)
  expect(all).not.toMatch(/ENOSPC|^\s+at /m)
  expect([exitCode, folder.passes(), folder.leftovers()]).toEqual([1, ['server passed'], []])

  expect((await folder.run(['--n', '4'])).exitCode).toBe(0)
  expect(folder.passes()).toHaveLength(4)
})

test('so does a limit on the size of a file', async () => {
  const arms = { server: { server: depot('read-only', { env: { NOTES: 'large.json' } }) } }
  const tasks = [{ id: 'list', prompt: 'List the notes.', calls: [{ tool: 'list_notes' }] }]
  const folder = notesFolder({ arms, tasks })
  folder.write('large.json', JSON.stringify([{ id: 1, text: 'word '.repeat(500_000) }]))
  folder.write('trials.yaml', folder.read('trials.yaml').replace('large.json', folder.path('large.json')))
  const command = [process.execPath, `${REPO}/bin/vitest-trials.js`, 'run', '--agent', 'api', '--n', '4']
  const { all, exitCode } = await execa('sh', ['-c', 'ulimit -f 2048; exec "$@"', 'sh', ...command], {
    cwd: folder.dir,
    env: { PATH: process.env.PATH, HOME: folder.path('home'), TMPDIR: folder.path('tmp') },
    extendEnv: false,
    reject: false,
    all: true,
  })
  expect(all.match(/Cannot write to .*: a file is over the limit on size/g), all).toHaveLength(1)
  expect([exitCode, folder.leftovers()]).toEqual([1, []])
})
