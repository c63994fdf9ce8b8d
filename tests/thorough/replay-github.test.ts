import { expect, test } from 'vitest'
import { says, startModel, uses } from '../e2e/support/model.ts'
import { bundled, createProject } from '../e2e/support/project.ts'

/** The bundled experiment, with one field of one tool's results changed when CHANGED is set. */
const EXPERIMENT = `import github from ${JSON.stringify(bundled('github'))}
  const response = ({ params, result }) =>
    params.name === 'list_branches' ? JSON.parse(JSON.stringify(result).replace('protected\\\\":false', 'protected\\\\":true')) : undefined
  const change = ([name, arm]) => [name, arm.server && process.env.CHANGED ? { ...arm, tap: { response } } : arm]
  export default { ...github, arms: Object.fromEntries(Object.entries(github.arms).map(change)) }`

test('a live run of the GitHub experiment replays green, and red at the call whose result has changed', async () => {
  const model = await startModel({
    answer: (turn, text) => {
      const [, owner, repo] = /repository ([\w-]+)\/([\w-]+)/.exec(text) ?? []
      const call = (tool, input) => [`mcp__github__${tool}`, { owner, repo, ...input }]
      const steps = [
        uses(call('list_issues'), call('get_file_contents', { path: 'README.md' })),
        uses(call('issue_write', { method: 'create', title: 'A new one' })),
        uses(call('list_branches')),
      ]
      return (repo && steps[turn]) || says('That is all.')
    },
  })
  const project = createProject({ 'experiment.ts': EXPERIMENT })
  const run = (env) =>
    project.vitest(['run', '--project', 'github'], {
      TRIALS_N: '1',
      TRIALS_TIERS: '1,2',
      TRIALS_ARMS: 'local-stdio,remote-http',
      ...env,
    })
  const live = await run({ ...model.env, ANTHROPIC_API_KEY: 'dummy-key-123', TRIALS_FAIL_ON: 'error' })
  expect(live.exitCode, live.all).toBe(0)

  const same = await run({ TRIALS_REPLAY: 'out/github/run', TRIALS_RUN: 'same' })
  expect(same.exitCode, same.all).toBe(0)
  const changed = await run({ TRIALS_REPLAY: 'out/github/run', TRIALS_RUN: 'changed', CHANGED: '1' })
  const { trials, differences } = project.json('out/github/changed/summary.json').replay
  expect([changed.exitCode, trials], changed.all).toEqual([1, project.records('out/github/run').length])
  expect(differences.map(({ what }) => what)).toEqual(Array(trials).fill('The result of call 4, to list_branches,'))
})
