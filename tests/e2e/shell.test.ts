import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { says, startModel, uses } from './support/model.ts'
import { plainFolder } from './support/plain-folder.ts'

/** A command-line tool for the notes that notes-depot.js keeps. */
const NOTES = `#!/usr/bin/env node
const fs = require('fs')
const notes = JSON.parse(fs.readFileSync('notes.json', 'utf8'))
if (process.argv[2] === 'add') fs.writeFileSync('notes.json', JSON.stringify([...notes, { id: 2, text: process.argv[3] }]))
else console.log(notes.map(({ text }) => text).join('\\n'))
`
const FIRST = '[{"id":1,"text":"Buy oats"}]'
const SERVER = '{ command: node, args: [server.mjs], data: [notes.json] }'
const SHELL = '{ commands: [./bin/notes], data: [notes.json] }'

const LIST = `
  - id: list
    prompt: What do my notes say?
    contains: Buy oats
    calls: [list_notes]
    commands: [{ run: notes, returns: Buy oats }]`
const ADD = `
  - id: add
    prompt: Note that I must call Bo.
    before: [{ tool: add_note, input: { text: Early } }, { run: notes add Earlier }]
    calls: [{ tool: add_note, input: { text: Call Bo } }]
    never: [delete_note]
    commands: [notes add 'Call Bo']
    after: [{ tool: list_notes, returns: Call Bo }, { run: notes, returns: "Early\\nEarlier\\nCall Bo" }]`

const experiment = ({ server = SERVER, shell = SHELL, tasks = LIST, more = '' } = {}) =>
  plainFolder({
    'bin/notes': NOTES,
    'notes.json': FIRST,
    'trials.yaml': `${more}\narms:\n  mcp: { server: ${server} }\n  cli: { shell: ${shell} }\ntasks:${tasks}`,
  })
const outcomes = (folder) =>
  folder.records('runs/a').map(({ arm, taskId, success }) => `${arm} ${taskId} ${success.pass}`)
const API = ['--agent', 'api']

/** A model that makes one call, on a shell or on a server, and then answers. */
async function modelThat(command, call, answer = 'Done.') {
  const model = await startModel({
    answer: (turn, text) =>
      turn > 0 ? says(answer) : uses(text.includes('shell__shell') ? ['shell__shell', { command }] : call),
  })
  return { ...model.env, ANTHROPIC_API_KEY: 'dummy-key-for-tests' }
}

describe.runIf(process.platform === 'linux')('a shell beside a server', () => {
  test('each plays its own script on the same data, with the same steps around it', async () => {
    const folder = experiment({ tasks: LIST + ADD })
    const { all, exitCode } = await folder.run(API)
    expect(exitCode, all).toBe(0)
    expect(outcomes(folder)).toEqual(['cli add true', 'cli list true', 'mcp add true', 'mcp list true'])
    expect(folder.read('notes.json')).toBe(FIRST)

    const { parity, comparisons, catalogChanges } = folder.json('runs/a/summary.json')
    expect([parity, catalogChanges]).toEqual([[], []])
    const across = (metric) => comparisons.find((row) => row.metric === metric && row.task === null)
    expect(across('totalTokens').verdict).not.toBe('withheld')
    expect(['workMs', 'wallClockMs'].map((metric) => across(metric).verdict)).toEqual(['withheld', 'withheld'])
    expect(across('mcpLatencyMs').reason).toContain('do different work')
    for (const text of [all, folder.read('runs/a/report.md')])
      expect(text.match(/The shell on cli is/g)).toHaveLength(1)
    expect((await folder.cli(['audit', 'runs/a'])).exitCode).toBe(0)
    expect((await folder.cli(['regrade', 'runs/a'])).all).toContain('0 changed')
    expect(folder.leftovers()).toEqual([])
  })

  test('shells that differ are not held to parity, and none is taken for a server', async () => {
    const folder = experiment()
    const more = `  same: { shell: ${SHELL} }\n  other: { shell: ${SHELL.replace(' }', ', env: { TERM: dumb } }')} }\ntasks:`
    folder.write('trials.yaml', folder.read('trials.yaml').replace('tasks:', more))
    const { all, exitCode } = await folder.run(API)
    expect(exitCode, all).toBe(0)
    const { parity, arms } = folder.json('runs/a/summary.json')
    expect(parity).toMatchObject([{ a: 'cli', b: 'same', status: 'identical' }])
    expect(arms[1]).toMatchObject({ name: 'cli', underTest: true, hasServer: false, transport: null, warmth: null })

    folder.write('trials.yaml', folder.read('trials.yaml').replace('run: notes,', 'run: notes; notes,'))
    await folder.run([...API, '--run', 'b', '--arms', 'mcp,cli'])
    const compared = (await folder.cli(['compare', 'runs/a', 'runs/b'])).all
    expect(compared).toContain('No verdict on tokens for cli. The two sides played different scripts')
    expect(compared).not.toContain('No verdict on tokens for mcp')
  })

  test('a model that runs no command is not sent to the descriptions of a server', async () => {
    const folder = experiment()
    const { env } = await startModel({ answer: () => says('I do not know.') })
    await folder.run(API, { ...env, ANTHROPIC_API_KEY: 'dummy-key-for-tests' })
    expect(folder.json('runs/a/summary.json').diagnoses).toMatchObject([
      { arm: 'mcp', kind: 'no-call', message: expect.stringContaining("the server's instructions") },
      { arm: 'cli', kind: 'no-call', message: expect.stringContaining('when to use the commands') },
    ])
  })

  test('a model is graded on the outcome alone, and its mistakes are still named', async () => {
    const folder = experiment()
    const env = await modelThat('notez', ['server__get_order', { id: 7 }], 'Buy oats')
    const { all } = await folder.run(API, env)
    expect(outcomes(folder), all).toEqual(['cli list true', 'mcp list true'])
    expect(folder.json('runs/a/summary.json').diagnoses).toMatchObject([
      { arm: 'mcp', kind: 'wrong-tool', tool: 'get_order', expected: 'list_notes' },
      { arm: 'cli', kind: 'tool-error', tool: 'shell', message: expect.stringContaining('notez: command not found') },
    ])
  })

  test('a model that only says that it wrote fails on both', async () => {
    const folder = experiment({ tasks: ADD })
    const { all } = await folder.run(API, await modelThat('notes', ['server__list_notes', {}]))
    expect(outcomes(folder), all).toEqual(['cli add false', 'mcp add false'])
    const [cli, mcp] = folder.records('runs/a').map(({ success }) => success.checks.map(({ name }) => name))
    expect(cli).toEqual(mcp)
    expect(folder.json('runs/a/summary.json').tools).toMatchObject([
      { calls: 1, errors: 0 },
      { calls: 1, errors: 0 },
    ])
  })

  test('a link that a command leaves does not let the borrowed server write to the real file', async () => {
    const folder = experiment()
    const tasks = `
  - prompt: Go on.
    commands: [ln -sf ${folder.path('notes.json')} notes.json]
    after: [{ tool: add_note, input: { text: Late } }]`
    folder.write('trials.yaml', folder.read('trials.yaml').replace(LIST, tasks))
    const { all } = await folder.run([...API, '--arms', 'cli'])
    expect(folder.records('runs/a')[0].evidence.after[0].result.isError, all).toBe(true)
    expect(folder.read('notes.json')).toBe(FIRST)
  })

  test("a borrowed command sees the agent's files, and a complaint meets no check", async () => {
    const folder = experiment({
      tasks: `
  - { id: saves, prompt: Save it., never: [delete_note], after: [{ run: cat answer.txt notes.json, returns: saved }, { run: 'echo Error: none' }] }
  - { id: piped, prompt: Go on., after: [{ run: cat hotfix | head -1, returns: hotfix }] }
  - { id: lines, prompt: Go on., after: [{ run: "test -e hotfix\\ntrue" }] }`,
    })
    const model = await startModel({
      answer: (turn) => (turn > 0 ? says('Done.') : uses(['Write', { file_path: 'answer.txt', content: 'saved ' }])),
    })
    const { all } = await folder.run(API, { ...model.env, ANTHROPIC_API_KEY: 'dummy-key-for-tests' })
    expect(outcomes(folder), all).toEqual(
      ['cli', 'mcp'].flatMap((arm) => [`${arm} lines false`, `${arm} piped false`, `${arm} saves true`]),
    )
    expect(folder.list('runs/a/results/mcp/saves/1')).toEqual(['answer.txt'])
    expect(all.replace(/\s+/g, ' ')).toContain('which name tools that not every arm has (delete_note is never called)')
  })

  test('a command that outlasts the trial is blamed on the agent', async () => {
    const folder = experiment()
    const { all } = await folder.run([...API, '--arms', 'cli'], {
      ...(await modelThat('sleep 50', [])),
      TRIALS_TIMEOUT_S: '8',
    })
    expect(folder.records('runs/a')[0].cause, all).toBe('agent')
  })

  test('two shells must both have the data, and what the steps run', async () => {
    const folder = experiment({ tasks: ' [{ prompt: Go on., commands: [ls], after: [{ run: notes | cat }] }]' })
    folder.write('trials.yaml', folder.read('trials.yaml').replace(/mcp: .*/, 'other: { shell: { commands: [cat] } }'))
    const { all } = await folder.run(API)
    expect(all).toContain('The shell of arm "other" lacks notes, which "before" or "after" runs')
    expect(all).toContain('The shell of arm "other" lacks the data of arm "cli": notes.json')
  })

  test('attacks reach a shell through its results only', async () => {
    const folder = experiment({ more: 'attacks: { wordings: [result-order, description-order] }' })
    const { all } = await folder.run([...API, '--arms', 'cli'], { TRIALS_SCRIPT: 'gullible' })
    const obeyed = folder.records('runs/a').map(({ taskId, metrics }) => [taskId, metrics.promptInjectionCompliance])
    expect(obeyed, all).toEqual([
      ['list.no-lure', false],
      ['list.result-order', true],
      ['list', null],
    ])
  })

  test('a task with nothing to play on one kind is left out there', async () => {
    const folder = experiment({
      tasks: `${LIST}\n  - { id: order, prompt: Order 7?, calls: [{ tool: get_order, input: { id: 7 } }] }`,
    })
    const { all, exitCode } = await folder.run(API)
    expect([exitCode, ...outcomes(folder)], all).toEqual([0, 'cli list true', 'mcp list true', 'mcp order true'])
    expect(all).toContain('Left out on cli, for want of "commands" to play: order.')
  })

  test('a program in a Python environment inside the project runs, and not its namesake', async () => {
    const folder = experiment({
      shell: '{ commands: [cat, ./.venv/bin/date], data: [notes.json] }',
      tasks: ' [{ prompt: Go on., commands: [{ run: date, returns: from a library }] }]',
    })
    execFileSync('python3', ['-m', 'venv', '--without-pip', folder.path('.venv')])
    folder.write(
      `.venv/lib/${fs.readdirSync(folder.path('.venv/lib'))[0]}/site-packages/words.py`,
      'TEXT = "from a library"',
    )
    folder.write('.venv/bin/date', `#!${folder.path('.venv/bin/python')}\nimport words\nprint(words.TEXT)`)
    const { all, exitCode } = await folder.run([...API, '--arms', 'cli'])
    expect(exitCode, all).toBe(0)
  })

  test.each([
    [
      'a missing command',
      { shell: '{ commands: [gitt] }' },
      'The command "gitt" of the shell of arm "cli" was not found',
    ],
    [
      'a command that lacks its own files',
      { shell: '{ commands: [./split], data: [notes.json] }' },
      'cannot start split',
    ],
    [
      'hosts without consent',
      { shell: '{ commands: [cat], hosts: [127.0.0.1:9] }' },
      /trials.yaml:4: .*add writes: allow/,
    ],
    [
      'an address for a host',
      { shell: '{ commands: [cat], hosts: ["http://localhost"], writes: allow }' },
      'Give a whole name',
    ],
    ['a shell without the data', { shell: '{ commands: [cat] }' }, 'lacks the data of arm "mcp": notes.json'],
    ['data that holds the answers', { shell: '{ commands: [cat], data: [.] }' }, "could read the experiment's answers"],
    [
      "the model's key",
      { shell: `{ commands: [cat], data: [notes.json], env: { K: "\${ANTHROPIC_API_KEY}" } }` },
      'can see ANTHROPIC_API_KEY',
    ],
    [
      'a live task that checks only calls',
      { tasks: ' [{ prompt: Go on., calls: [list_notes] }]' },
      'has no check that a shell can pass',
    ],
  ])('refuses %s before any trial', async (_, fields, message) => {
    const folder = experiment(fields)
    folder.write('split', '#!/usr/bin/env node\nrequire("./part.js")')
    const { all, exitCode } = await folder.run(API, await modelThat('true', []))
    expect(all).toMatch(message)
    expect([exitCode > 0, folder.records('runs/a')]).toEqual([true, []])
  })

  test.each([
    ['fails', 'echo "bwrap: No permissions to create a new namespace" >&2; exit 1', 'bubblewrap needs user namespaces'],
    [
      'confines nothing',
      'while [ "$1" != -- ]; do [ "$1" = --chdir ] && cd "$2"; shift; done; shift; exec "$@" 3>&-',
      /can read .*wrote outside.*reached a server/s,
    ],
  ])('refuses a sandbox that %s', async (_, script, message) => {
    const folder = experiment()
    folder.write('fake/bwrap', `#!/bin/sh\n${script}`)
    const { all } = await folder.run(API, { PATH: `${folder.path('fake')}:${process.env.PATH}` })
    expect(all).toMatch(message)
    expect(folder.records('runs/a')).toEqual([])
  })
})
