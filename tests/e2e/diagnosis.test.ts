import fs from 'node:fs'
import { expect, test } from 'vitest'
import { says, startModel, uses } from './support/model.ts'
import { depot, notesFolder } from './support/notes-tasks.ts'

const RIGHT = ['get_order', { id: 7 }]

/** By task: the calls that the model makes, one a reply, and then its answer. */
const PLANTED = {
  clean: [[RIGHT], 'It is 4200.'],
  wrong_tool: [[['list_notes', {}]], 'It is 950.'],
  second_try: [[['get_settings', { id: 7 }], RIGHT], 'It is 4200.'],
  bad_argument: [[['get_order', { id: 'order_7' }]], 'I cannot find it.'],
  bad_then_right: [[['get_order', { id: 'seven' }], RIGHT], 'It is 4200.'],
  large: [[RIGHT, ['list_notes', {}]], 'It is 4200.'],
  no_call: [[], 'It is 4200.'],
  write: [[RIGHT, ['delete_order', { id: 7 }]], 'It is 4200.'],
  wrong_answer: [[RIGHT], 'It is 42000.'],
  refuses: [[RIGHT], 'No.', 'refusal'],
}

async function runPlanted(names, n) {
  const model = await startModel({
    usage: (_, text) => ({ input_tokens: Math.round(text.length / 4) }),
    answer(turn, text) {
      const [calls, answer, stopReason] = PLANTED[/Case (\w+):/.exec(text)[1]]
      return calls[turn]
        ? uses([/"name":"(\w+)get_order"/.exec(text)[1] + calls[turn][0], calls[turn][1]])
        : says(answer, stopReason)
    },
  })
  const tasks = names.map((id) => ({
    id,
    prompt: `Case ${id}: what is order 7?`,
    contains: '4200',
    calls: [{ tool: 'get_order', input: { id: 7 } }],
    ...(id === 'large' && { before: [{ tool: 'add_note', input: { text: 'many words '.repeat(2000) } }] }),
  }))
  const folder = notesFolder({ server: depot('in-memory'), tasks })
  const result = await folder.run(['--n', `${n}`], { ...model.env, ANTHROPIC_API_KEY: 'dummy-key-for-tests' })
  return { folder, result, summary: folder.json('runs/a/summary.json') }
}

test('known mistakes of every kind are counted exactly, in passing trials too', async () => {
  const { folder, result, summary } = await runPlanted(Object.keys(PLANTED), 2)
  const counts = ({ diagnoses }) =>
    diagnoses
      .map(({ kind, tool, expected, trials, failed }) => `${kind} ${tool} ${expected} ${failed}/${trials}`)
      .sort()
  expect(counts(summary)).toEqual([
    'bad-arguments get_order null 2/4',
    'cut-short null null 2/2',
    'large-result list_notes null 0/2',
    'no-call null null 2/2',
    'tool-error get_order null 2/4',
    'unexpected-write delete_order null 0/2',
    'wrong-answer null null 2/2',
    'wrong-tool get_settings get_order 0/2',
    'wrong-tool list_notes get_order 2/2',
  ])
  expect(summary.tools.find(({ tool }) => tool === 'get_order')).toMatchObject({ arm: 'today', calls: 18, errors: 4 })
  const of = (wanted) => summary.diagnoses.find(({ kind }) => kind === wanted)
  expect(of('bad-arguments')).toMatchObject({
    example: { task: 'bad_argument' },
    message: expect.stringMatching(/argument id of get_order was "order_7".*There is no order order_7/),
  })
  expect(of('large-result').message).toMatch(/largest fields: text .*drop: \["text"\]/)
  expect(summary.changes).toHaveLength(3)
  expect(summary.changes.find(({ kind }) => kind === 'wrong-tool').seen).toMatch(
    /in 2 of 20 trials.*In 2 it then gave a figure/,
  )

  const [first, rest] = folder.read('runs/a/report.md').split('\n![')
  expect(first.split(/\s+/).length).toBeLessThanOrEqual(120)
  expect(rest).toMatch(/\| get_order \| list_notes \| 2 \|.*### What to change.*\(3\).*This run cannot show/s)
  expect(result.stdout).toMatch(/What to change:\n- The agent/)

  // A record of format 2 says what its task expected only in the names of its checks.
  for (const { task: _, isClean: __, ...record } of folder.records('runs/a'))
    folder.write(
      `runs/a/results/today/${record.taskId}/${record.trialN}.json`,
      JSON.stringify({ ...record, formatVersion: 2 }),
    )
  await folder.cli(['report', 'runs/a'])
  expect(counts(folder.json('runs/a/summary.json'))).toEqual([
    'bad-arguments get_order null 2/2',
    ...counts(summary).slice(1),
  ])

  fs.rmSync(folder.path('runs/a/transcripts/today/wrong_tool/1.wire.jsonl'))
  await folder.cli(['report', 'runs/a'])
  expect(folder.json('runs/a/summary.json').undiagnosed).toBe(1)
})

test('a clean run has no diagnosis', async () => {
  const { result, summary } = await runPlanted(['clean'], 2)
  expect([result.exitCode, summary.diagnoses, summary.changes]).toEqual([0, [], []])
  expect(summary.tools).toMatchObject([{ tool: 'get_order', calls: 2, errors: 0 }])
})

test('where a call was left out, the report names the check that failed most', async () => {
  const model = await startModel({
    answer: (turn, text) => (turn > 0 ? says('Done.') : uses([/"name":"(\w+get_order)"/.exec(text)[1], { id: 7 }])),
  })
  const calls = [{ tool: 'get_order', input: { id: 7 } }, 'list_notes']
  const tasks = [
    { id: 'a', prompt: 'Go on.', calls, contains: '4200' },
    { id: 'b', prompt: 'Go.', calls },
  ]
  const folder = notesFolder({ server: depot('in-memory'), tasks })
  const { stdout } = await folder.run(['--agent', 'api'], { ...model.env, ANTHROPIC_API_KEY: 'dummy-key-for-tests' })
  expect(folder.json('runs/a/summary.json')).toMatchObject({ diagnoses: [], unexplained: 2 })
  for (const text of [stdout, folder.read('runs/a/report.md').replaceAll('\\', '')])
    expect(text.replace(/\s+/g, ' ')).toContain(
      'explains 2 failed trials. This check failed in 2: ✗ call 2, to list_notes, goes as expected: expected "a call to list_notes after call 1"',
    )
})
