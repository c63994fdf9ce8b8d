import fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createProject, REPO } from './support/project.ts'

// What earlier releases wrote: 37dc732 has format 1, and d5189dd format 2. See tests/released/README.md.

const released = (...parts) => join(REPO, 'tests/released', ...parts)
const RUN = 'out/shop/run'

function releasedProject(release = '37dc732', run = `${release}/whole`) {
  const project = createProject()
  fs.cpSync(released(release, 'project'), project.dir, { recursive: true })
  if (run) fs.cpSync(released(run), project.path(RUN), { recursive: true })
  const edit = (name, change) => project.write(name, JSON.stringify(change(project.json(name))))
  const succeeds = async (...args) => {
    const { exitCode, all, stdout } = await project.cli(args)
    expect(exitCode, all).toBe(0)
    return stdout
  }
  return { ...project, edit, succeeds }
}

/** Every field of the old value is in the new one, under its name and in its place. */
function expectFieldsKept(now, old, path = '') {
  if (typeof old !== 'object' || old === null || typeof now !== 'object' || now === null) return
  for (const [key, value] of Object.entries(old)) {
    if (!Array.isArray(old)) expect(now, `${path}.${key}`).toHaveProperty([key])
    expectFieldsKept(now[key], value, `${path}.${key}`)
  }
}

test.for([
  { run: '37dc732/whole', release: '37dc732', recordFormat: 1 },
  { run: 'd5189dd/whole', release: 'd5189dd', recordFormat: 2 },
  { run: 'd5189dd/resumed', release: '37dc732', recordFormat: 1 },
])('$run is audited, scanned, regraded and compared as it is, and reports the same cells', async (stored) => {
  const project = releasedProject(stored.release, stored.run)
  const [records, before] = [project.records(RUN), project.json(`${RUN}/summary.json`)]
  expect(await project.succeeds('audit', RUN)).toContain('fit to publish')
  await project.succeeds('scan', RUN)
  expect(await project.succeeds('regrade', RUN)).toContain(`Graded ${records.length} trials again; 0 changed.`)
  expect(project.records(RUN)).toEqual(records)

  await project.succeeds('report', RUN)
  const after = project.json(`${RUN}/summary.json`)
  const { cells, reliability } = before
  expect(after).toMatchObject({ recordFormat: stored.recordFormat, cells, reliability: { arms: reliability.arms } })
  const asBefore = (rows) => rows.filter(({ metric }) => metric !== 'workMs')
  const tiers = after.tiers.map((tier) => ({ ...tier, comparisons: asBefore(tier.comparisons) }))
  expectFieldsKept({ ...after, tiers, comparisons: asBefore(after.comparisons) }, before)
  if (before.formatVersion === 2) {
    const { comparisons, attacks, attackTotals, attackSuite, parity, warnings } = before
    const figures = (rows) =>
      rows.flatMap(({ task, metric, a, b, means, low, high, p }) =>
        task ? { task, metric, a, b, means, low, high, p } : [],
      )
    expect(figures(asBefore(after.comparisons))).toEqual(figures(comparisons))
    const unworded = attacks.map(({ reason: _, ...attack }) => attack)
    expect(after).toMatchObject({ attacks: unworded, attackTotals, attackSuite, parity })
    expect(after.warnings.toSorted()).toEqual(warnings.toSorted())
  }
  expect(project.read(`${RUN}/report.html`)).toMatch(/<b>orders[._]get<\/b>/)
  await project.succeeds('audit', RUN)

  const compared = JSON.parse(await project.succeeds('compare', released(stored.run), RUN, '--json'))
  expect(compared).toMatchObject({ regressions: [], unmatched: [], before: { n: records.length } })
})

test('a recording of d5189dd replays', async () => {
  const project = releasedProject('d5189dd', null)
  const { exitCode, all } = await project.vitest(['run', '--project', 'shop'], {
    TRIALS_REPLAY: released('d5189dd/recording.json'),
  })
  expect(exitCode, all).toBe(0)
  expect(project.json(`${RUN}/summary.json`).replay).toMatchObject({ trials: 7, differences: [], warnings: [] })
})

test('a profile of d5189dd shows what has changed in its server', async () => {
  const project = releasedProject('d5189dd', null)
  project.write('server.js', project.read('server.js').replace('Links to the invoice', 'Links to the latest invoice'))
  const flags = ['--against', released('d5189dd/profile.json'), '--server', 'shop']
  const printed = await project.succeeds('profile', ...flags, '--', 'node', 'server.js')
  expect(printed).toContain('{+latest +}invoice')
  expect(printed).not.toMatch(/orders\.get +changed/)
})

test('the audit still catches an edit to its summary or to a record', async () => {
  const project = releasedProject()
  project.edit(`${RUN}/results/baseline/total/1.json`, (record) => ({
    ...record,
    success: { ...record.success, pass: true },
  }))
  const { exitCode, stdout } = await project.cli(['audit', RUN])
  expect(exitCode).toBe(1)
  expect(stdout).toMatch(/success.pass true but the evidence gives false.*Not what the records give: summary.json/s)
})

test('a new grader changes its records, which keep their format and the fields that are not ours', async () => {
  const project = releasedProject()
  const file = `${RUN}/results/local/recovers/1.json`
  project.edit(file, (record) => ({
    ...record,
    mine: 1,
    metrics: { ...record.metrics, mine: 2 },
    evidence: { ...record.evidence, mine: 3 },
  }))
  project.edit(`${RUN}/run.json`, (manifest) => ({ ...manifest, mine: 4, settings: { ...manifest.settings, mine: 5 } }))
  project.write('experiment.ts', project.read('experiment.ts').replace('expected: hidden.cents', 'expected: 43'))
  await project.succeeds('regrade', RUN)
  expect(project.json(file)).toMatchObject({
    ...{ formatVersion: 1, mine: 1, success: { pass: false }, evidence: { mine: 3 } },
    metrics: { mine: 2, transportFailures: 1 },
  })
  expect(project.json(`${RUN}/run.json`)).toMatchObject({ mine: 4, settings: { mine: 5 } })
  await project.succeeds('audit', RUN)
})

test("an error that was not the grader's stays one", async () => {
  const project = releasedProject()
  const file = `${RUN}/results/local/total/1.json`
  const error = "Reading the server's catalog failed: gone"
  project.edit(file, (record) => ({ ...record, status: 'error', error, success: { ...record.success, pass: null } }))
  await project.cli(['regrade', RUN])
  expect(project.json(file)).toMatchObject({ status: 'error', error })
})

test.for(['37dc732', 'd5189dd'])('the jobs of %s merge', async (release) => {
  const project = releasedProject(release, null)
  const jobs = [released(release, 'job-1'), released(release, 'job-2')]
  expect(await project.succeeds('merge', 'merged', ...jobs)).toContain('Merged 3 records')
  await project.succeeds('audit', 'merged')
})

test.for([
  ['37dc732', 1],
  ['d5189dd', 2],
])('a run of %s is not resumed or merged with a new one, and is compared with it', async ([release, format]) => {
  const project = releasedProject(release)
  const before = project.read(`${RUN}/run.json`)
  const env = { TRIALS_N: '2', TRIALS_TASKS: 'total', TRIALS_ARMS: 'local', TRIALS_CONCURRENCY: '1' }
  const refused = await project.vitest(['run', '--project', 'shop'], env)
  expect(refused.all).toContain(`cannot be resumed. It is of format ${format}, and this release writes format 3.`)
  expect([refused.exitCode, project.read(`${RUN}/run.json`)]).toEqual([1, before])
  expect(await project.succeeds('audit', RUN)).toContain('left out: whether the experiment has changed since')

  const fresh = 'new/shop/run'
  expect((await project.vitest(['run', '--project', 'shop'], { ...env, TRIALS_OUT: 'new' })).exitCode).toBe(0)
  for (const file of ['results/local/total/1.json', 'run.json']) {
    const { hashes, hashVersion, resolved, ...old } = project.json(`${RUN}/${file}`)
    const { cells, jobs, versions, ...kept } = old
    expectFieldsKept(project.json(`${fresh}/${file}`), kept)
  }
  expect((await project.cli(['merge', 'merged', RUN, fresh])).stderr).toContain(
    `One is of format ${format}, and the other of format 3`,
  )

  const { arms } = JSON.parse(await project.succeeds('compare', RUN, fresh, '--json'))
  const [latency, tokens] = ['mcpLatencyMs', 'totalTokens'].map((name) =>
    arms[0].comparisons.find(({ metric }) => metric === name),
  )
  expect([latency.ratio === null, tokens.ratio === null]).toEqual([format === 1, format === 1])
})
