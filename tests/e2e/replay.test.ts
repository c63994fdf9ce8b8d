import { expect, test } from 'vitest'
import { says, startModel, uses } from './support/model.ts'
import { plainFolder } from './support/plain-folder.ts'
import { RUN, shopProject } from './support/source.ts'

test('a live run replays green with its parallel calls and new ids, and red at the call whose result has changed', {
  tags: 'slow',
}, async () => {
  const model = await startModel({
    answer: (turn, text) => {
      const [, token, cartId] = /token\\":\\"(\w+)\\",\\"cartId\\":(\d+)/.exec(text) ?? []
      const [, folder] = /(\/[^\s"\\]+\/work)/.exec(text)
      const steps = [
        uses(['mcp__shop__open_cart', {}], ['mcp__shop__get_order', {}]),
        uses(['mcp__shop__read_cart', { token, cartId: Number(cartId) }]),
        uses([
          'Write',
          { file_path: `${folder}/answer.json`, content: `{"cents":${/cents\\":(\d+)/.exec(text)?.[1]}}` },
        ]),
      ]
      return steps[turn] ?? says('Saved.')
    },
  })
  const fields = (items) =>
    `arms: { local: local({ TOOLS: 'open_cart,read_cart,get_order', ITEMS: '${items}' }) }, tasks: [task('total', { script: undefined })]`
  const project = shopProject(fields(2))
  const env = { ...model.env, ANTHROPIC_API_KEY: 'dummy-key-123' }
  const live = await project.run(env)
  expect(live.exitCode, live.all).toBe(0)
  const paid = model.requests.length

  const same = await project.run({ ...env, TRIALS_REPLAY: RUN, TRIALS_RUN: 'same' })
  expect(same.exitCode, same.all).toBe(0)
  expect(same.all).toContain('In 1 replayed trial, every result is as it was in run "run". No model ran')
  const [recorded, replayed] = [project.record('local/total/1'), project.record('local/total/1', 'out/shop/same')]
  expect(replayed).toMatchObject({ model: 'scripted', script: 'replay', seed: recorded.seed, success: { pass: true } })
  expect(replayed.metrics.toolCalls.map(({ turnIndex }) => turnIndex)).toEqual([1, 1, 2, 3])

  const record = (tasks) => project.cli(['record', RUN, 'recording.json', '--trials', '1', '--tasks', tasks])
  expect((await record('total,totl')).stderr).toContain('--tasks has the glob "totl", which matches nothing')
  expect((await record('total, tot*')).exitCode).toBe(0)
  project.redefine(fields(3))
  const changed = await project.run({ TRIALS_REPLAY: 'recording.json', TRIALS_RUN: 'changed' })
  expect([changed.exitCode, model.requests.length], changed.all).toEqual([1, paid])
  expect(changed.all).toMatch(
    /The result of call 3, to read_cart, is not as it was recorded.\n.*"items":\[-2-\]\{\+3\+\}/,
  )
  expect(project.json('out/shop/changed/summary.json')).toMatchObject({
    comparisons: [],
    replay: { differences: [{ call: 3 }] },
  })
})

const depot = (faults, tasks, more = '') =>
  `server: { command: node, args: [server.mjs, "${faults}"], cwd: ., writes: allow${more} }\ntasks: ${tasks}`

test('a replay deletes the note that it added, and stops when adding fails', async () => {
  const tasks =
    '[{ id: a, prompt: Go., calls: [{ tool: add_note, input: { text: x } }, { tool: delete_note, input: { id: 1 } }] }]'
  const project = plainFolder({ 'trials.yaml': depot('none', tasks) })
  expect(await project.run(['--agent', 'api'])).toMatchObject({ exitCode: 0 })
  const real = [{ id: 1, text: 'real' }]
  project.write('notes.json', JSON.stringify(real))
  const replay = (name) => project.cli(['run', '--run', name], { TRIALS_REPLAY: 'runs/a' })

  await replay('moved')
  expect(project.json('notes.json')).toEqual(real)
  // Only the task's own check, which names the old id, is not as it was.
  expect(project.json('runs/moved/results/today/a/1.json')).toMatchObject({
    replay: { plays: 1, guessed: ['1 → 2'], difference: { call: null } },
    metrics: { toolCalls: [{ tool: 'add_note' }, { tool: 'delete_note' }] },
  })

  project.write('trials.yaml', depot('add-fails', tasks))
  expect(await replay('fails')).toMatchObject({ exitCode: 1 })
  expect(project.json('notes.json')).toEqual(real)
  expect(project.json('runs/fails/results/today/a/1.json')).toMatchObject({
    replay: { plays: 1, difference: { call: 1 } },
    metrics: { toolCalls: [{ tool: 'add_note' }] },
  })
})

test('a second play tells a clock from another image', async () => {
  const project = plainFolder({
    'trials.yaml': depot('clock,read-only', '[{ id: a, prompt: Go., calls: [list_notes, list_notes] }]'),
  })
  const server = project.read('server.mjs')
  const showing = (data) =>
    project.write(
      'server.mjs',
      server.replace('content: [', `content: [{ type: 'image', mimeType: 'image/png', data: '${data}' }, `),
    )
  const replay = async (name) => {
    await project.cli(['run', '--run', name], { TRIALS_REPLAY: 'runs/a' })
    return project.json(`runs/${name}/results/today/a/1.json`).replay
  }
  showing('AAAA')
  await project.run(['--agent', 'api'])
  expect(await replay('same')).toMatchObject({ difference: null, plays: 3, uncompared: 0 })
  expect(project.has('runs/same/attempts')).toBe(false)
  showing('BBBB')
  expect((await replay('other')).difference).toMatchObject({ call: 1, replayed: expect.stringContaining('sha256-') })
})

test.each(['codex', 'gemini'])('a run on %s replays', { tags: 'slow' }, async (agent) => {
  const project = plainFolder({
    'trials.yaml': depot('clock,read-only', '[{ id: a, prompt: Go., calls: [list_notes] }]'),
  })
  await project.run(['--agent', agent])
  const { exitCode, all } = await project.cli(['run', '--run', 'b'], { TRIALS_REPLAY: 'runs/a' })
  expect(exitCode, all).toBe(0)
})
