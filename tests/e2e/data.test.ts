import fs from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { ADD_AND_LIST, depot, FILESYSTEM, MEMORY, notesFolder, REAL_NOTES } from './support/notes-tasks.ts'

const AGENTS = ['api', 'claude-code', 'codex', 'gemini']
const PORT = `\${PORT}`
const config = (name, more = {}) => ({ config: '.mcp.json', name, ...more })
const overHttp = (faults, more = {}) => ({
  ...depot(),
  args: ['server.mjs', faults, PORT],
  url: `http://127.0.0.1:${PORT}/mcp`,
  ...more,
})

describe('data', () => {
  const versions = (more) => ({
    arms: { good: { server: config('good', more) }, broken: { server: config('broken', more) } },
    expect: { noRegression: [{ arm: 'broken', than: 'good' }] },
  })
  const servers = { good: depot(), broken: depot('drops-writes') }

  test('a server that loses its writes fails on its own copy, and the real file is untouched', async () => {
    const folder = notesFolder(versions({ data: ['notes.json'] }), servers)
    const { exitCode, all } = await folder.run(['--n', '2'], { TRIALS_CONCURRENCY: '4' })
    expect([exitCode, folder.passes()], all).toEqual([
      1,
      ['broken failed', 'broken failed', 'good passed', 'good passed'],
    ])
    expect(folder.records('runs/a').map(({ changedData }) => changedData)).toEqual([
      [],
      [],
      ['notes.json'],
      ['notes.json'],
    ])
    expect(folder.json('runs/a/summary.json')).toMatchObject({ sharedState: [], expectations: [{ status: 'failed' }] })
    expect([folder.read('notes.json'), folder.leftovers()]).toEqual([REAL_NOTES, []])
  })

  test('without data or consent, the run stops before its first call, and gives the three ways on', async () => {
    const folder = notesFolder(versions({}), servers)
    const { exitCode, all } = await folder.run()
    expect([exitCode, folder.passes(), folder.read('notes.json')]).toEqual([1, [], REAL_NOTES])
    expect(all).toMatch(/would change that: add_note\n.*data: \[.*excludeTools: \[add_note\].*writes: 'allow'/s)
  })

  test('a server that is only read needs nothing', async () => {
    const tasks = [{ id: 'list', prompt: 'List the notes.', calls: [{ tool: 'list_notes', returns: 'mine' }] }]
    const folder = notesFolder({ server: config('good'), tasks }, servers)
    expect((await folder.run()).exitCode).toBe(0)
  })

  test('an HTTP server, a whole path in env, a link and a file that is not there yet each get a copy', async () => {
    const folder = notesFolder({})
    fs.symlinkSync('notes.json', folder.path('link.json'))
    const given = (file) => ({ env: { NOTES: folder.path(file) }, data: [file] })
    const arms = {
      http: { server: overHttp('', given('notes.json')) },
      link: { server: depot('', given('link.json')) },
      absent: { server: depot('', given('new.json')) },
    }
    const once = { ...ADD_AND_LIST, after: [{ tool: 'list_notes', returns: '"text":"milk"}]' }] }
    folder.write('trials.yaml', JSON.stringify({ arms, tasks: [once] }))
    const { exitCode, all } = await folder.run(['--n', '2'])
    expect([exitCode, folder.read('notes.json'), folder.has('new.json')], all).toEqual([0, REAL_NOTES, false])
  })

  test('data that the server would not find, or that is too large, is refused', async () => {
    const elsewhere = notesFolder({})
    const folder = notesFolder({ server: depot('', { data: [elsewhere.path('notes.json')] }) })
    expect((await folder.run()).all).toContain('would not find its copy of')
    fs.truncateSync(folder.path('notes.json'), 3 * 2 ** 30)
    folder.write('trials.yaml', JSON.stringify({ server: depot('', { data: ['notes.json'] }), tasks: [ADD_AND_LIST] }))
    expect((await folder.run()).all).toMatch(/notes.json holds at least 3,072 MiB.*The limit/)
  })

  test('a kill leaves no copy, and the original as it was', async () => {
    const folder = notesFolder({ server: config('good', { data: ['notes.json'] }) }, servers)
    const running = folder.run(['--n', '200'])
    await vi.waitFor(() => expect(folder.passes().length).toBeGreaterThan(0), { timeout: 60_000 })
    running.kill('SIGKILL')
    await running
    await vi.waitFor(() => expect(folder.leftovers()).toEqual([]), { timeout: 30_000 })
    expect(folder.read('notes.json')).toBe(REAL_NOTES)
  })

  test('server-memory from a config works on its copy on every agent', { tags: 'slow' }, async () => {
    const entity = (name) => ({ name, entityType: 'person', observations: [] })
    const store = JSON.stringify({ type: 'entity', ...entity('Ada') })
    const tasks = [
      {
        id: 'add',
        prompt: 'Remember Bo.',
        calls: [{ tool: 'create_entities', input: { entities: [entity('Bo')] }, returns: 'Bo' }],
        after: ['Ada', 'Bo'].map((returns) => ({ tool: 'read_graph', returns })),
      },
    ]
    const arms = Object.fromEntries(
      AGENTS.map((agent) => [agent, { agent, server: config('memory', { data: ['memory.jsonl'] }) }]),
    )
    const folder = notesFolder({ arms, tasks }, {}, { 'memory.jsonl': store })
    const memory = { command: 'node', args: [MEMORY], env: { MEMORY_FILE_PATH: folder.path('memory.jsonl') } }
    folder.write('.mcp.json', JSON.stringify({ mcpServers: { memory } }))
    const { exitCode, all } = await folder.run(['--n', '2'], { TRIALS_AGENT: '' })
    expect([exitCode, folder.passes().length, folder.read('memory.jsonl')], all).toEqual([0, 8, store])
  })
})

test('a server that is given "." works in the same folder on all four agents', { tags: 'slow' }, async () => {
  const tasks = [
    {
      id: 'write',
      prompt: 'Write a README.',
      calls: [{ tool: 'write_file', input: { path: 'README.md', content: 'New' } }],
      after: [{ tool: 'read_text_file', input: { path: 'README.md' }, returns: 'New' }],
    },
  ]
  const server = config('files', { startIn: 'work', data: [] })
  const arms = Object.fromEntries(AGENTS.map((agent) => [agent, { agent, server }]))
  const folder = notesFolder(
    { arms, tasks },
    { files: { command: 'node', args: [FILESYSTEM, '.'] } },
    { 'README.md': 'Mine' },
  )
  const { exitCode, all } = await folder.run([], { TRIALS_AGENT: '' })
  expect([exitCode, folder.passes().length, folder.read('README.md')], all).toEqual([0, 4, 'Mine'])
})

describe('shared state', () => {
  const twoArms = (server) => ({
    arms: { a: { server }, b: { server } },
    expect: { noRegression: [{ arm: 'b', than: 'a' }] },
  })

  test('leads the report, withholds the verdict on success, and turns the run red', async () => {
    const folder = notesFolder(twoArms(config('good', { writes: 'allow' })), { good: depot('clock') })
    const { exitCode, stdout } = await folder.run(['--n', '2'])
    const { sharedState, expectations, comparisons } = folder.json('runs/a/summary.json')
    expect([exitCode, folder.passes().length, sharedState[0].tool, expectations[0].status]).toEqual([
      1,
      4,
      'list_notes',
      'undecided',
    ])
    expect(comparisons.find(({ metric }) => metric === 'passRate')).toMatchObject({
      verdict: 'withheld',
      reason: /shared state/,
    })
    expect(folder.read('runs/a/report.md').split('\n')[2]).toContain('Trials shared state')
    expect(stdout).toContain('Trials shared state')
    expect((await folder.cli(['report', 'runs/a'])).exitCode).toBe(1)
    expect((await folder.cli(['compare', 'runs/a', 'runs/a', '--fail-on-regression'])).exitCode).toBe(1)
  })

  test('a data list that misses a file stops the run at the first write', async () => {
    const folder = notesFolder(twoArms(config('good', { data: ['other.json'] })), { good: depot() })
    const { exitCode, all } = await folder.run(['--n', '3'], { TRIALS_CONCURRENCY: '1' })
    expect([exitCode, folder.passes().length], all).toEqual([1, 1])
    expect(all).toContain('What a trial wrote outlived it')
  })

  test('a real file that the settings name and data leaves out is named, and a slip for it is refused', async () => {
    const tasks = [{ ...ADD_AND_LIST, calls: ADD_AND_LIST.calls.slice(0, 1) }]
    const folder = notesFolder({})
    const env = { NOTES: folder.path('notes.json') }
    const withData = (data) =>
      folder.write(
        'trials.yaml',
        JSON.stringify({ server: depot('', { env, data, excludeTools: ['list_notes'] }), tasks }),
      )
    withData(['notes.jsn'])
    expect([(await folder.run()).all, folder.read('notes.json')]).toEqual([
      expect.stringContaining('is given notes.json'),
      REAL_NOTES,
    ])
    withData([])
    const { exitCode, all } = await folder.run(['--n', '9'], { TRIALS_CONCURRENCY: '2' })
    expect([exitCode, all]).toEqual([1, expect.stringContaining('Your real notes.json changed')])
    expect(folder.passes().length).toBeLessThanOrEqual(2)
    expect(all).not.toContain('mine')
  })

  test('with consent, writes that no trial sees are no shared state, and those that change a result are', {
    tags: 'slow',
  }, async () => {
    const entities = [{ name: 'Bo', entityType: 'person', observations: [] }]
    const adding = (tool, input) => [{ id: 'add', prompt: 'Add it.', calls: [{ tool, input }] }]
    const unseen = notesFolder(
      { server: config('good', { writes: 'allow' }), tasks: adding('add_note', { text: 'x' }) },
      { good: depot() },
    )
    expect((await unseen.run(['--n', '2'])).exitCode).toBe(0)

    const folder = notesFolder({})
    const server = {
      command: 'node',
      args: [MEMORY],
      env: { MEMORY_FILE_PATH: folder.path('memory.jsonl') },
      writes: 'allow',
    }
    folder.write('trials.yaml', JSON.stringify({ server, tasks: adding('create_entities', { entities }) }))
    await folder.run(['--n', '2'], { TRIALS_CONCURRENCY: '1' })
    expect(folder.json('runs/a/summary.json').sharedState).toMatchObject([{ tool: 'read_graph' }])
  })

  test('one HTTP process that keeps its state in memory is caught', async () => {
    const folder = notesFolder({ server: overHttp('in-memory') })
    const { exitCode, all } = await folder.run(['--n', '2'])
    expect([exitCode, folder.json('runs/a/summary.json').sharedState.length], all).toEqual([1, 1])
  })

  test('a clock in the results is not accused', async () => {
    const folder = notesFolder({ server: config('good', { data: ['notes.json'] }) }, { good: depot('clock') })
    const { exitCode, all } = await folder.run(['--n', '2'])
    expect(exitCode, all).toBe(0)
  })
})

describe('before and after', () => {
  const task = {
    id: 'delete',
    prompt: 'Delete the note about milk.',
    before: [
      { tool: 'add_note', input: { text: 'milk' } },
      { tool: 'add_note', input: { text: 'eggs' } },
    ],
    calls: [{ tool: 'delete_note', input: { id: 1 } }],
    after: [{ tool: 'list_notes', returns: '[{"id":2,"text":"eggs"}]' }],
  }

  test('reach a server that keeps its state in memory, on both transports, and count in no figure', async () => {
    const wrong = { ...task, id: 'wrong', calls: [{ tool: 'delete_note', input: { id: 2 } }] }
    const arms = { stdio: { server: depot('in-memory') }, http: { server: overHttp('in-memory') } }
    const folder = notesFolder({ arms, tasks: [task, wrong] })
    const { all } = await folder.run(['--n', '2'])
    const grades = folder
      .records('runs/a')
      .map(({ taskId, success, metrics }) => [taskId, success.pass, metrics.toolCalls.length])
    const each = [...Array(2).fill(['delete', true, 1]), ...Array(2).fill(['wrong', false, 1])]
    expect(grades, all).toEqual([...each, ...each])
    expect(folder.read('runs/a/transcripts/stdio/delete/1.input.json')).not.toContain('eggs')
    expect(folder.json('runs/a/summary.json').sharedState).toEqual([])
  })

  test('a failed before is an error of the run, and the agent never starts', async () => {
    const folder = notesFolder({ server: depot('in-memory,add-fails'), tasks: [task] })
    await folder.run([], { TRIALS_RETRIES: '0' })
    expect(folder.records('runs/a')).toMatchObject([
      {
        status: 'error',
        cause: 'harness',
        error: /Call 1 of "before", to add_note, failed: It needs a title/,
        metrics: { totalTokens: null },
      },
    ])
  })
})
