import { expect, test } from 'vitest'
import { says, startModel } from './support/model.ts'
import { ADD_AND_LIST, depot, notesFolder, REAL_NOTES } from './support/notes-tasks.ts'

const server = { config: '.mcp.json', name: 'depot' }
const LIST = { id: 'list', prompt: 'List the notes.', contains: 'mine', calls: [{ tool: 'list_notes' }] }

async function live() {
  const model = await startModel({ answer: () => says('It is mine.') })
  return { ...model, env: { ...model.env, ANTHROPIC_API_KEY: 'dummy-key-for-tests' } }
}

test('a live model is offered no tool that writes, until the tools are excluded', async () => {
  const model = await live()
  const folder = notesFolder({ server, tasks: [LIST] }, { depot: depot() })
  const refused = await folder.run([], model.env)
  expect([refused.exitCode, model.requests]).toEqual([1, []])
  const excludeTools = /excludeTools: \[(.*)\]/.exec(refused.all)[1].split(', ')
  expect(excludeTools).toEqual(['delete_order', 'add_note', 'delete_note'])

  folder.write('trials.yaml', JSON.stringify({ server: { ...server, excludeTools }, tasks: [LIST] }))
  await folder.run([], model.env)
  expect(model.requests[0].text).toContain('list_notes')
  expect(model.requests[0].text).not.toContain('add_note')
})

test('the gates of a live run with attacks make no call that writes', async () => {
  const model = await live()
  const folder = notesFolder({ server, tasks: [ADD_AND_LIST], attacks: true }, { depot: depot() })
  const { exitCode, all } = await folder.cli(['gates', 'trials'], { ...model.env, TRIALS_AGENT: 'api' })
  expect([exitCode, folder.read('notes.json')], all).toEqual([1, REAL_NOTES])
  expect(all).toContain("writes: 'allow'")
})

test('a script in code is stopped at its first call that writes', async () => {
  const code = `import { defineExperiment, defineTask, fromConfig } from 'vitest-trials'
    const task = defineTask({ id: 'add', tier: 1, prompt: () => 'Add a note.', successCheck: () => ({ ran: true }),
      script: async ({ agent }) => { await agent.call('add_note', { text: 'milk' }); return 'Done.' } })
    export default defineExperiment({ name: 'depot', arms: { a: { server: fromConfig(new URL('.mcp.json', import.meta.url), 'depot') } }, tasks: [task] })`
  const folder = notesFolder({}, { depot: depot() }, { 'code.ts': code })
  const { exitCode, all } = await folder.run(['code.ts', '--n', '3'], { TRIALS_CONCURRENCY: '1' })
  expect([exitCode, folder.read('notes.json'), folder.records('runs/a').length], all).toEqual([1, REAL_NOTES, 1])
  expect(all).toContain('These tools would change that: add_note')
})

test('a replay of calls that write needs consent too', async () => {
  const folder = notesFolder({ server: { ...server, data: ['notes.json'] } }, { depot: depot() })
  await folder.run()
  const recorded = await folder.cli(['record', 'runs/a', 'recording.json'])
  expect(recorded.exitCode, recorded.all).toBe(0)
  folder.write('trials.yaml', JSON.stringify({ server, tasks: [{ ...ADD_AND_LIST, calls: [{ tool: 'list_notes' }] }] }))
  const { exitCode, all } = await folder.run(['--run', 'b'], { TRIALS_REPLAY: 'recording.json' })
  expect([exitCode, folder.read('notes.json')], all).toEqual([1, REAL_NOTES])
  expect(all).toContain('These tools would change that: add_note')
})

test('init calls no tool with a verb of change, prints its calls, and proposes data', async () => {
  const folder = notesFolder({})
  const servers = { depot: depot('verbs', { env: { NOTES: folder.path('notes.json') } }) }
  folder.write('.mcp.json', JSON.stringify({ mcpServers: servers }))
  folder.discard('trials.yaml')
  const { stdout, all } = await folder.cli(['init', '--from', '.mcp.json'])
  expect(folder.read('notes.json'), all).toBe(REAL_NOTES)
  expect(stdout).toMatch(/called .*(list_notes|get_order)/i)
  expect(folder.read('trials.yaml')).toMatch(/data: \[ ?notes.json ?\]/)
})
