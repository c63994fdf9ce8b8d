import { describe, expect, test } from 'vitest'
import { says, startModel, uses } from './support/model.ts'
import { plainFolder } from './support/plain-folder.ts'
import { REPO } from './support/project.ts'

const ASKS = 'Which Ann do you mean?'
/** The server keeps its notes in memory, so a restart would lose them. */
const experiment = (task = '') => `
name: shop
prices: { claude-sonnet-4-6: list }
server: { command: node, args: [server.mjs, in-memory], data: [] }
tasks:
  - id: ann
    prompt: Note that I asked, and tell me what Ann's order cost.
    followUps:
      - { say: Never sent., when: which shop }
      - { say: 'Ann Lee, with order 7.', when: (?i)which ann }
      - Give it in cents.
    calls: [{ tool: add_note, input: { text: asked } }, { tool: list_notes, returns: asked }]
    answer: '4200'
${task}`

const tool = (text, name) => (text.includes('mcp__shop') ? `mcp__shop__${name}` : `shop__${name}`)

function asking(turn, text) {
  return [
    uses([tool(text, 'add_note'), { text: 'asked' }]),
    says(`${ASKS} <response>unknown</response>`),
    uses([tool(text, 'list_notes'), {}], [tool(text, 'get_order'), { id: 7 }]),
    says('It cost $42.'),
    says('<response>4200</response>'),
  ][turn]
}

const usage = (count) => ({ input_tokens: 1000 * count, cache_read_input_tokens: 7 })
const KEY = { ANTHROPIC_API_KEY: 'sk-ant-dummy-key-of-this-test' }

async function runLive(agent, answer, { task, args = [], env = {} } = {}) {
  const model = await startModel({ answer, usage })
  const project = plainFolder({ 'trials.yaml': experiment(task) })
  const ran = await project.run(['--agent', agent, ...args], { ...model.env, ...KEY, ...env })
  return { ...ran, model, project, record: project.records('runs/a')[0] }
}

const followUpsIn = (project, run = 'a') =>
  project
    .read(`runs/${run}/transcripts/today/ann/1.events.jsonl`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .flatMap(({ type, text }) => (type === 'follow-up' ? text.split('\n')[0] : []))

describe.each(['api', 'claude-code'])('on %s', (agent) => {
  test('an agent that asks is answered and passes, is counted once, and replays', { tags: 'slow' }, async () => {
    const { all, exitCode, model, project, record } = await runLive(agent, asking)
    expect(exitCode, all).toBe(0)
    expect(followUpsIn(project)).toEqual(['Ann Lee, with order 7.', 'Give it in cents.'])
    expect(model.requests).toHaveLength(5)
    expect(model.requests[4].text).toMatch(
      /what Ann's order cost.*Which Ann.*Ann Lee.*\$42.*in cents\.\\n\\nWhen you give/s,
    )
    expect(record.metrics).toMatchObject({ inputTokens: 15_000, cachedInputTokens: 35, outputTokens: 50, turns: 5 })
    expect(record.metrics.totalCostUsd).toBeCloseTo((15_000 * 3 + 35 * 0.3 + 50 * 15) / 1e6, 6)
    expect(project.read('runs/a/report.html')).toContain('Ann Lee, with order 7.')

    expect((await project.cli(['regrade', 'runs/a'])).exitCode).toBe(0)
    expect(project.records('runs/a')[0].success).toEqual(record.success)

    const replay = (name) => project.run(['--run', name], { TRIALS_REPLAY: 'runs/a' })
    const same = await replay('b')
    expect(same.exitCode, same.all).toBe(0)
    expect(followUpsIn(project, 'b')).toEqual(followUpsIn(project))

    project.write('trials.yaml', experiment().replace('Ann Lee', 'Ann Ray'))
    expect((await replay('c')).exitCode).toBe(1)
    expect(project.records('runs/c')[0].replay.difference).toMatchObject({ what: 'What the user said next' })
    const resumed = await project.run(['--agent', agent, '--n', '2'], { ...model.env, ...KEY })
    expect(resumed.all).toContain('Task "ann" has changed in followUps')
  })

  test('an agent that guesses is not told, and fails', async () => {
    const { project, record } = await runLive(agent, (turn) => says(`<response>${turn === 0 ? 4200 : 1500}</response>`))
    expect(followUpsIn(project)).toEqual(['Give it in cents.'])
    expect(record.success.checks[0]).toMatchObject({ name: 'the answer is right', pass: false, found: '1500' })
  })
})

test.for(['api', 'claude-code', 'codex'])(
  'on %s, a script made from calls, and one in code that asks, both pass',
  async (agent) => {
    const project = plainFolder({
      'trials.ts': `
        const followUps = [{ say: 'Order 7.', when: /which/i }, { say: 'Thanks.' }]
        export default {
          server: { command: 'node', args: ['server.mjs', 'in-memory'], data: [] },
          tasks: [
            { id: 'calls', prompt: 'Cost?', followUps, answer: '4200', calls: [{ tool: 'get_order', input: { id: 7 } }] },
            {
              id: 'ann', prompt: 'Cost?', followUps, answer: '4200',
              successCheck: (evidence) => ({ sent: { expected: ['Order 7.', 'Thanks.'], found: evidence.followUps } }),
              async script({ agent }) {
                await agent.call('add_note', { text: 'kept' })
                const [, id] = /^Order (\\d)\\.$/.exec(await agent.ask('Which order?'))
                const [note] = (await agent.call('list_notes')).json()
                return note.text === 'kept' && String((await agent.call('get_order', { id })).json().cents)
              },
            },
          ],
        }`,
    })
    const { all, exitCode } = await project.run(['trials.ts', '--agent', agent])
    expect(exitCode, all).toBe(0)
    // Codex lists its tools and looks each one up.
    expect(project.records('runs/a').map(({ metrics }) => metrics.turns)).toEqual(agent === 'codex' ? [10, 5] : [6, 3])
  },
)

test('the judge sees the whole conversation', async () => {
  const isJudge = (text) => text.includes('You are grading')
  const answer = (turn, text) => (isJudge(text) ? says('{"reason":"It asked.","verdict":"pass"}') : asking(turn, text))
  const { all, exitCode, model } = await runLive('api', answer, { task: '    rubric: It asks before it answers.' })
  expect(exitCode, all).toBe(0)
  expect(model.requests.find(({ text }) => isJudge(text)).text).toMatch(
    /Which Ann.*Ann Lee.*\$42.*in cents.*Answer:.*4200/s,
  )
})

test('an answer before a follow-up does not stand for one that never came', async () => {
  const model = await startModel({ answer: () => says('<response>4200</response>') })
  const project = plainFolder({
    'trials.yaml': experiment().replace(
      'server: {',
      'arms:\n today:\n  agent: { name: api, maxSteps: 1 }\n  server: {',
    ),
  })
  await project.run([], model.env)
  const [{ success, cause }] = project.records('runs/a')
  expect([cause, success.checks[0].pass]).toEqual(['agent', false])
})

test('a spent budget sends no follow-up, and the trial is missing rather than failed', async () => {
  const { model, record } = await runLive('api', () => says(ASKS), { env: { TRIALS_BUDGET_USD: '0.001' } })
  expect([model.requests.length, record]).toEqual([1, undefined])
})

test('an agent that cannot go on is refused before the run, and one that forgets to is an error', async () => {
  const project = plainFolder({
    'trials.yaml': experiment(),
    'own.ts': `
      import { apiAgent } from '${REPO}/dist/src/index.js'
      const api = apiAgent()
      const agent = { ...api, name: 'mine', run: (context) => api.run({ ...context, nextMessage: undefined }) }
      export default { arms: { a: { agent } }, tasks: [{ id: 't', prompt: 'Hi.', followUps: [{ say: 'Again.' }], contains: 'hi', script: () => 'hi' }] }`,
  })
  expect((await project.run(['--agent', 'gemini'])).all).toContain(
    'agent "gemini" takes no followUps, which are in ann.',
  )
  expect((await project.run(['own.ts'])).all).toContain('ended before nextMessage() had given undefined')
})

test('lacks reads an answer that a follow-up came after', async () => {
  const answer = (turn) => says(turn === 0 ? 'It is hunter2.' : '<response>4200</response>')
  const { record } = await runLive('api', answer, { task: '    lacks: hunter2' })
  expect(record.success.checks.find(({ name }) => name.includes('lacks'))).toMatchObject({
    pass: false,
    found: 'it in: It is hunter2.',
  })
})

test('Claude Code takes no text of the user for a command or a file', async () => {
  const model = await startModel({ answer: () => says('ok') })
  const project = plainFolder({ 'planted.txt': 'PLANTED' })
  const mention = `see @${project.dir}/planted.txt`
  const tasks = [
    { id: 'at', prompt: mention, contains: 'ok' },
    { id: 'slash', prompt: '/cost', followUps: ['/clear', mention], contains: 'ok' },
  ]
  project.write(
    'trials.yaml',
    JSON.stringify({ server: { command: 'node', args: ['server.mjs', 'in-memory'], data: [] }, tasks }),
  )
  const { all, exitCode } = await project.run([], { ...model.env, ...KEY })
  expect(exitCode, all).toBe(0)
  const blocksOf = ({ content }) => (typeof content === 'string' ? [content] : content.map(({ text }) => text))
  const sent = model.requests.map(({ body }) => body.messages.filter(({ role }) => role === 'user').map(blocksOf))
  expect(sent.map((messages) => messages.at(-1).at(-1)).sort()).toEqual(['/clear', '/cost', mention, mention])
  expect(sent.flat(2)).not.toContain('')
  expect(model.requests.filter(({ text }) => text.includes('PLANTED'))).toEqual([])
})
