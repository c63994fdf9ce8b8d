import fs from 'node:fs'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { createProject } from './e2e/support/project.ts'

const read = (name) => parse(fs.readFileSync(`.github/workflows/${name}`, 'utf8'))

/** The first major version of each that runs on Node 24. */
const OLDEST = { checkout: 5, 'setup-node': 5, 'upload-artifact': 6, 'download-artifact': 7 }

test('no action is on a retired runtime', () => {
  const jobs = fs.readdirSync('.github/workflows').flatMap((name) => Object.values(read(name).jobs))
  const actions = jobs.flatMap(({ steps }) => steps.flatMap(({ uses }) => (uses ? [uses.split(/\/|@v/)] : [])))
  expect(actions.length).toBeGreaterThan(0)
  expect(actions.filter(([, name, major]) => major < OLDEST[name])).toEqual([])
})

test.each([[['a']], [['a', 'b']]])('the merge job finds the run folders of the arms %j', async (arms) => {
  const { arm, merge } = read('experiment.yml').jobs
  const stepOf = ({ steps }, text) => steps.find(({ uses, run }) => (uses ?? run).includes(text))
  const [upload, download] = [stepOf(arm, 'upload-artifact').with, stepOf(merge, 'download-artifact').with]
  const project = createProject()
  for (const name of arms) {
    const fill = (text) => text.replace(/\$\{\{ matrix.arm \}\}/, name)
    project.write(`${name}/${fill(stepOf(arm, 'vitest run').env.TRIALS_OUT)}/shop/ci/run.json`, name)
    // As download-artifact does: only one of several artifacts gets a folder of its own.
    const folder = download['merge-multiple'] || arms.length === 1 ? '' : fill(upload.name)
    fs.cpSync(project.path(name, fill(upload.path)), project.path('merging', download.path, folder), {
      recursive: true,
    })
  }
  const folders = stepOf(merge, 'vitest-trials merge').run.split(' merged ')[1]
  const options = { cwd: project.path('merging'), env: { EXPERIMENT: 'shop', TRIALS_RUN: 'ci' } }
  const { stdout } = await execa('sh', ['-c', `for dir in ${folders}; do cat "$dir/run.json"; done`], options)
  expect(stdout).toBe(arms.join(''))
})
