import fs from 'node:fs'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { says, startModel, uses } from './support/model.ts'
import { plainFolder } from './support/plain-folder.ts'
import { REPO } from './support/project.ts'

const SLOW = { tags: 'slow', timeout: 240_000 }
const ORDERS = [11, 12, 13, 14, 15, 16, 17, 18, 19]
const GOOD = "tools: { fetch_row: { description: Gives an order's total. } }"

function shop({ orders = ORDERS, server = {}, files = {} } = {}) {
  const tasks = orders.map((id) => ({
    id: `order_${id}`,
    prompt: `What is the total of order ${id}?`,
    contains: String(4200 + id),
    calls: [{ tool: 'fetch_row', input: { id: String(id) } }],
  }))
  return plainFolder({
    'server.mjs': fs.readFileSync(`${REPO}/tests/e2e/support/muddled.js`),
    'trials.yaml': JSON.stringify({
      server: { command: 'node', args: ['server.mjs'], ...server },
      tasks: 'tasks.yaml',
    }),
    ...(tasks.length > 0 && { 'tasks.yaml': JSON.stringify(tasks) }),
    ...files,
  })
}

/** It takes the tool whose description speaks of a total, or else the first, and repeats the figure that it gets. */
function agent(turn, text, usual = 'fetch_entry') {
  const { tools, messages } = JSON.parse(text)
  if (turn > 0) return says(`It is ${/(?:cents|units)\D+(\d+)/.exec(JSON.stringify(messages.at(-1)))?.[1]}.`)
  const { name = `server__${usual}` } = tools.find(({ description }) => description.includes('total')) ?? {}
  return uses([name, { id: /order (\d+)/.exec(JSON.stringify(messages))[1] }])
}

async function start(folder, answer = agent, more = {}) {
  const model = await startModel({
    answer,
    usage: (_, text) => ({ input_tokens: Math.round(text.length / 4) }),
    ...more,
  })
  const command = (line, env = {}) =>
    folder.cli([...line.split(' '), '--agent', 'api'], {
      ...model.env,
      ANTHROPIC_API_KEY: 'dummy-key-for-tests',
      ...env,
    })
  return { ...model, command, improve: (flags, env) => command(`improve --n 1 --run a ${flags}`.trim(), env) }
}

test('--try finds the good variant, confirms it on other tasks, and resumes for free', SLOW, async () => {
  const folder = shop({
    files: {
      'idle.yaml': 'tools:\n  fetch_entry:\n    drop: [colour]',
      'polite.yaml': 'instructions: Be careful.',
      'cheat.yaml': 'tools: { fetch_row: { description: "A total, such as 4215." } }',
      // Its drop matches nothing, which turns each of its runs red.
      'good.yaml': "tools: { fetch_row: { description: Gives an order's total., drop: [colour] } }",
    },
  })
  const { improve, requests } = await start(folder)
  const flags = '--try idle.yaml polite.yaml --try cheat.yaml --try good.yaml --save best.yaml'
  const { exitCode, stdout, stderr, all } = await improve(`${flags} --json`)
  expect(exitCode, all).toBe(0)
  const found = JSON.parse(stdout)
  expect(found).toMatchObject({ verdict: 'improved', winner: 'good', evidence: { better: 6, worse: 0, p: 1 / 64 } })
  expect(found.candidates).toMatchObject([
    { name: 'idle', warnings: [expect.stringContaining('idle.yaml:3: "drop colour" matched no field')] },
    { name: 'polite' },
    { name: 'cheat', rejected: 'It copies "4215" from a task.', tuning: null },
    { name: 'good', tuning: { tasks: 3 } },
  ])
  expect(found.candidates.map(({ tuning }) => tuning?.tasks).sort()).toEqual([2, 3, 3, undefined])
  expect(stderr).toContain('The smallest gain that it could show is 5 more tasks solved and none lost: 83 points.')
  const once = ['the run stops at', 'Who pays', 'Gates passed', 'No authCheck', 'No price is known']
  expect(once.map((line) => stderr.split(line).length - 1)).toEqual([1, 1, 1, 1, 1])
  expect(stderr).toContain('The arms differ in: description of fetch_row.')
  const tasksOf = (dir) =>
    JSON.parse(fs.readFileSync(`${dir}/summary.json`, 'utf8'))
      .tasks.map(({ id }) => id)
      .sort()
  expect(tasksOf(found.confirmation)).toEqual(found.heldOutTasks.toSorted())
  expect(tasksOf(folder.path('runs/a-today'))).toEqual(found.tuningTasks.toSorted())
  expect(new Set([...found.tuningTasks, ...found.heldOutTasks]).size).toBe(9)
  expect(parse(fs.readFileSync(folder.path('best.yaml'), 'utf8'))).toEqual(found.variant)

  const asked = requests.length
  const again = await improve(flags)
  expect(again.stdout, again.all).toContain(
    "Improved. On 6 held-out tasks, good passed 100% of its trials against today's 0%",
  )
  expect(again.stdout).toContain("Describe fetch_row as: Gives an order's total.")
  expect((await improve(flags, { TRIALS_SEED: 'other' })).stderr).toContain('these have changed: tasks')
  expect(requests).toHaveLength(asked)
})

test('a budget or a provider that ends it gives no verdict, and a useless variant is not saved', SLOW, async () => {
  const folder = shop({ files: { 'polite.yaml': 'instructions: Be careful.' } })
  let isDown = true
  const { improve } = await start(folder, agent, {
    usage: () => ({ input_tokens: 10_000 }),
    status: (count) => (isDown && count > 14 ? 401 : 200),
  })
  const flags = '--try polite.yaml --save best.yaml'
  const env = { TRIALS_TRIAL_BUDGET_USD: '0.2', TRIALS_RETRIES: '0' }
  const poor = await improve(flags, { ...env, TRIALS_BUDGET_USD: '0.5' })
  expect(poor.exitCode, poor.all).toBe(2)
  expect(poor.stderr).toContain('The budget does not cover a search and the final test.')
  const down = await improve(flags, env)
  expect(down.exitCode, down.all).toBe(2)
  expect(down.stderr).toMatch(/a-confirmation did not finish.*There is no verdict.*improve --n 1 --run a --try/s)
  isDown = false
  const { exitCode, stdout, all } = await improve(flags, env)
  expect(exitCode, all).toBe(0)
  expect(stdout).toMatch(/^Not shown\./)
  expect(fs.existsSync(folder.path('best.yaml'))).toBe(false)
})

test('a proposer sees no held-out task and no answer, and a bad reply costs one candidate', SLOW, async () => {
  const rewrite = (description) => JSON.stringify({ tools: [{ tool: 'fetch_row', description }] })
  const replies = [
    'I would rather not.',
    rewrite('The total of an order, such as 17.'),
    `Here:\n${rewrite("An order's total.")}`,
  ]
  const briefs = []
  const { improve } = await start(shop(), (turn, text) =>
    JSON.parse(text).model === 'claude-opus-4-6' ? says(replies[briefs.push(text) - 1]) : agent(turn, text),
  )
  const { stdout, all } = await improve('--proposer claude-opus-4-6 --json')
  expect(stdout, all).toContain('"verdict": "improved"')
  const found = JSON.parse(stdout)
  expect(found.variant).toEqual({ slim: true, tools: { fetch_row: { description: "An order's total." } } })
  expect(found.candidates.map(({ name, rejected }) => [name, rejected])).toEqual([
    ['slim-1', null],
    ['rewrite-1a', "The proposer's reply could not be read."],
    ['rewrite-1b', 'It copies "17" from a task.'],
    ['rewrite-1c', null],
    ['slim-2', null],
  ])
  const shown = briefs.map((text) => JSON.stringify(JSON.parse(text).messages)).join()
  expect(shown).toContain('wrong-tool')
  for (const id of found.tuningTasks) expect(shown).toContain(id.replace('_', ' '))
  for (const id of found.heldOutTasks) expect(shown).not.toMatch(new RegExp(`(order|id)\\W+${id.slice(-2)}`))
  expect(shown).not.toMatch(/42\d\d/)
})

test('--for tokens drops a large field that nothing uses', SLOW, async () => {
  const { improve } = await start(shop({ server: { env: { WORDY: '1' } } }), (turn, text) =>
    text.includes('You are rewriting') ? says('{"tools": []}') : agent(turn, text, 'fetch_row'),
  )
  const { stdout, all } = await improve('--for tokens')
  expect(stdout, all).toMatch(/^Improved\./)
  expect(stdout).toContain('Leave these fields out of the results of fetch_row: trace')
  expect(stdout).toContain('could have missed a loss in success of up to 40 points')
})

test('a keep that empties the results of held-out tasks alone is no saving', SLOW, async () => {
  const folder = shop({ files: { 'empty.yaml': 'tools: { fetch_entry: { keep: [colour] } }\nslim: true' } })
  const { improve } = await start(folder, (turn, text) => {
    const reply = agent(turn, text, 'fetch_row')
    if (turn > 0 || !fs.existsSync(folder.path('runs/a-confirmation'))) return reply
    return uses(['server__fetch_entry', { id: '1' }], [reply.content[0].name, reply.content[0].input])
  })
  const { stdout, all } = await improve('--for tokens --try empty.yaml')
  expect(stdout, all).toMatch(/^Not shown\..*fewer tokens on 6 tasks.*It keeps a field that no result had/s)
})

test('improve refuses bad input before it spends', SLOW, async () => {
  const files = { 'good.yaml': GOOD, 'typo.yaml': 'tools:\n  fetch_rows: { hide: true }', 'notes.txt': 'Mine.' }
  const { improve, requests } = await start(shop({ files }))
  for (const [flags, message, env] of [
    ['--try good.yaml typo.yaml', 'typo.yaml:2: The server has no tool named fetch_rows.'],
    ['--tasks order_1[1-8]', 'It takes at least 9 tasks to hold enough out, and there are 8'],
    ['--try good.yaml --save good.yaml', 'is an input of this command'],
    ['--save notes.txt', 'is not a variant'],
    ['', 'Name one with --model', { TRIALS_MODEL: '' }],
  ]) {
    const { exitCode, stderr } = await improve(flags, env)
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)])
  }
  expect(requests).toEqual([])
})

test('draft keeps only the tasks that it can prove, and reaches no tool that writes', SLOW, async () => {
  const folder = shop({ orders: [] })
  const server = { command: 'node', args: ['server.mjs'], env: { CALLS: folder.path('calls.txt') }, writes: 'allow' }
  folder.write('trials.yaml', JSON.stringify({ server, tasks: 'tasks.yaml' }))
  const task = (prompt, answer, tool, id = '11') => ({ id: 'total', prompt, answer, calls: [{ tool, input: { id } }] })
  const { command, requests } = await start(folder, (turn, text) => {
    const { tools = [], messages } = JSON.parse(text)
    if (tools.length === 0) return says(text.includes('famous') ? 'Surely 4213.' : 'I cannot know.')
    if (text.includes('which it was not given')) return says('That is all.')
    if (turn === 0)
      return uses(...['fetch_row', 'fetch_clock', 'wipe_row'].map((tool) => [`server__${tool}`, { id: '11' }]))
    const seen = (field) => new RegExp(`${field}\\W+(\\d+)`).exec(JSON.stringify(messages.at(-1)))[1]
    const tasks = [
      task('What did order 11 cost?', seen('cents'), 'fetch_row'),
      task('And order 12, in cents?', 4212, 'server__fetch_row', '12'),
      task('What is gone?', 'everything', 'wipe_row'),
      task('What time is it?', seen('now'), 'fetch_clock'),
      task('What does fetch_entry say of 11?', '511', 'fetch_entry'),
      task('Are there 511 of item 11?', '511', 'fetch_entry'),
      task('What did the famous order cost?', '4213', 'fetch_row', '13'),
      task('How much was order 11?', '4211', 'fetch_row'),
    ]
    return says(`\`\`\`json\n${JSON.stringify({ tasks })}\n\`\`\``)
  })
  const { exitCode, stdout, all } = await command('draft --count 3 --save tasks.yaml --json')
  expect(exitCode, all).toBe(0)
  expect(JSON.parse(stdout).rejected.map(({ reason }) => reason)).toEqual([
    'It calls wipe_row, which it was not given.',
    'Played again, fetch_clock did not return the answer.',
    'Its prompt names the tool fetch_entry.',
    'Its prompt holds the answer.',
    'An agent with no tools got it right.',
    'It repeats another task.',
    ...Array(2).fill('It could not be read as a task.'),
  ])
  const written = fs.readFileSync(folder.path('tasks.yaml'), 'utf8')
  expect(written).toMatch(/^# Model-labelled.*\n# No task covers: fetch_entry, fetch_clock\n.*get_settings, wipe_row\n/)
  expect(parse(written).map(({ id, contains }) => [id, contains])).toEqual([
    ['total', '4211'],
    ['total_2', '4212'],
  ])
  expect(JSON.stringify(requests.map(({ body }) => body.tools))).not.toMatch(/wipe_row|get_settings/)
  expect(fs.readFileSync(folder.path('calls.txt'), 'utf8')).not.toContain('wipe_row')

  const scripted = await folder.run(['--agent', 'api'])
  expect(scripted.exitCode, scripted.all).toBe(0)
  expect((await command('draft --count 1 --save tasks.yaml')).stdout).toContain('Wrote 1 task')
  folder.write('tasks.yaml', written.replace('What did', 'How much did'))
  expect((await command('draft --save tasks.yaml')).stderr).toContain('is not an unedited draft')
})
