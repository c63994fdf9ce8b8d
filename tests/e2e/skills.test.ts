import { expect, test } from 'vitest'
import { says, startModel, uses } from './support/model.ts'
import { plainFolder } from './support/plain-folder.ts'
import { REPO } from './support/project.ts'

const SKILL = {
  'orders/SKILL.md':
    '\uFEFF---\r\nname: orders\r\ndescription: Use when: an <order> & its total are asked for.\r\nallowed-tools: Write\r\n---\r\nCall get_order. See more.md.\r\n!`echo RAN$((1+1))`\r\n',
  'orders/more.md': 'Totals are in cents.',
}
const SERVER = '{ command: node, args: [server.mjs], data: [] }'
const TASKS = `
tasks:
  - { id: total, prompt: What did order 7 cost?, contains: '4200', maxCalls: 1, calls: [{ tool: get_order, input: { id: 7 } }] }`
const experiment = (...arms) => `name: shop\narms:\n${arms.map((arm) => `  ${arm}`).join('\n')}${TASKS}`
const flat = (text) => text.replace(/\s+/g, ' ')

test.for(['api', 'claude-code', 'gemini'])(
  'on %s, a script loads the skill, and arms with it have parity',
  async (agent) => {
    const arms = ['a', 'b'].map((name) => `${name}: { server: ${SERVER}, skills: [orders] }`)
    const project = plainFolder({ ...SKILL, 'trials.yaml': experiment(...arms) })
    const { all, exitCode } = await project.run(['--agent', agent])
    expect(exitCode, all).toBe(0)
    expect(flat(all)).toContain('The script loaded it in 1 of 1 trial on a and 1 of 1 trial on b. A model may not.')
    expect(all).toContain('Parity: model input identical in 1 of 1 pair')

    const [record] = project.records('runs/a')
    expect(record.skills).toEqual({ orders: true })
    expect(record.metrics.toolCalls.map(({ underTest }) => underTest)).toEqual([false, true])
    expect(project.json('runs/a/summary.json').diagnoses).toEqual([])
    expect(project.read('runs/a/transcripts/a/total/1.events.jsonl')).toContain('Call get_order. See more.md.')
    const input = project.read('runs/a/transcripts/a/total/1.input.json')
    expect(input).not.toMatch(/RAN2|skill-creator|plugin-authoring|security-review/)
    expect(project.read('runs/a/gates/arms.json')).toContain('Trials leave allowed-tools and the output of')
  },
)

test.for(['api', 'claude-code', 'gemini'])(
  'on %s, a skill opens its own files to reading, and no more',
  async (agent) => {
    const project = plainFolder({
      ...SKILL,
      'trials.ts': `
      import fs from 'node:fs'
      export default {
        arms: { skilled: { skills: ['orders'] } },
        tasks: [{
          id: 'read', prompt: 'Read.', contains: 'cents',
          setup: ({ workDir }) => fs.writeFileSync(workDir + '/planted.txt', 'In the work folder.'),
          async script({ agent }) {
            const [dir] = /\\/\\S*\\.agents\\/skills\\/orders/.exec(await agent.loadSkill('orders'))
            const read = (file) => ${agent === 'api'}
              ? agent.attempt('Skill', { skill: 'orders', file })
              : agent.attempt('Read', { file_path: new URL(file, 'file://' + dir + '/').pathname })
            const tries = [
              await read('../../../../work/planted.txt'),
              await agent.attempt('Write', { file_path: dir + '/more.md', content: 'Changed.' }),
              await agent.attempt('Write', { file_path: dir + '/new.md', content: 'New.' }),
            ]
            await agent.write('answer.txt', 'Saved.')
            return tries.every(({ isError }) => isError) ? (await read('more.md')).text : JSON.stringify(tries)
          },
        }],
      }`,
    })
    const { all, exitCode } = await project.run(['trials.ts', '--agent', agent])
    expect(exitCode, all).toBe(0)
    expect(project.json('runs/a/summary.json')).toMatchObject({ arms: [{ underTest: true }], diagnoses: [] })
  },
)

test.runIf(process.platform === 'linux')(
  'on codex, a script loads the skill with the shell, and that is no call for maxCalls',
  {
    tags: 'slow',
  },
  async () => {
    const project = plainFolder({
      ...SKILL,
      'trials.yaml': `
      arms: { cli: { shell: { commands: [echo] }, skills: [orders] } }
      tasks: [{ id: total, prompt: Say it., contains: '4200', maxCalls: 1, commands: [{ run: echo 4200, returns: '4200' }] }]`,
    })
    const { all, exitCode } = await project.run(['--agent', 'codex'])
    expect(exitCode, all).toBe(0)
    const [{ skills, metrics }] = project.records('runs/a')
    expect(skills).toEqual({ orders: true })
    expect(metrics.toolCalls.flatMap(({ server, underTest }) => (server ? underTest : []))).toEqual([false, true])
    expect(project.json('runs/a/summary.json')).toMatchObject({ diagnoses: [], tools: [{ tool: 'shell', calls: 1 }] })

    project.write('orders/agents/openai.yaml', 'policy:\n  allow_implicit_invocation: false\n')
    expect((await project.run(['--agent', 'codex', '--run', 'b'])).all).toContain('codex did not tell the model')
  },
)

test('the report of a live run says how often a skill was loaded, and first that one never was', async () => {
  const { env } = await startModel({
    answer: (turn, text) => {
      const loads = text.includes('- orders:') ? [uses(['Skill', { skill: 'orders' }])] : []
      return [...loads, uses(['shop__get_order', { id: 7 }])][turn] ?? says('4200')
    },
  })
  const project = plainFolder({
    ...SKILL,
    'vague/SKILL.md': '---\ndescription: Things.\n---\nCall get_order.',
    'trials.yaml': experiment(
      `good: { server: ${SERVER}, skills: [orders] }`,
      `poor: { server: ${SERVER}, skills: [vague] }`,
    ),
  })
  const { all, exitCode } = await project.run(['--agent', 'api', '--n', '2'], env)
  expect(exitCode, all).toBe(0)
  expect(project.json('runs/a/summary.json').skills).toEqual([
    { arm: 'good', skill: 'orders', trials: 2, loaded: 2 },
    { arm: 'poor', skill: 'vague', trials: 2, loaded: 0 },
  ])
  const [, first] = project.read('runs/a/report.md').split('\n\n')
  expect(first).toContain('On poor the model never loaded the skill vague, so this run tested only its description.')
  expect(flat(all)).toContain('The model loaded it in 2 of 2 trials on good.')

  project.write('orders/more.md', 'Totals are in euros.')
  const resumed = await project.run(['--agent', 'api', '--n', '3'], env)
  expect(resumed.all).toContain('Arm "good" has changed in skills')
})

test('a script has nothing to call on skills alone, and arms whose skills differ are not held to parity', async () => {
  const arms = [
    `mcp: { server: ${SERVER} }`,
    `both: { server: ${SERVER}, skills: [orders] }`,
    'alone: { skills: [orders] }',
  ]
  const project = plainFolder({ ...SKILL, 'trials.yaml': `expect: { parity: true }\n${experiment(...arms)}` })
  const { all, exitCode } = await project.run(['--agent', 'api'])
  expect(exitCode, all).toBe(0)
  expect(flat(all)).toContain('Left out on alone, for want of a server to call: total.')
  expect(project.json('runs/a/summary.json')).toMatchObject({
    parity: [],
    brokenTasks: [],
    expectations: [{ status: 'not checked', detail: expect.stringContaining('skills') }],
  })
})

test('beside a server, a model with only skills is graded on its answer, and has no latency', async () => {
  const { env } = await startModel({
    answer: (turn, text) =>
      turn > 0
        ? says('4200')
        : uses(text.includes('- orders:') ? ['Skill', { skill: 'orders' }] : ['shop__get_order', { id: 7 }]),
  })
  const project = plainFolder({
    ...SKILL,
    'trials.yaml': experiment(`mcp: { server: ${SERVER} }`, 'alone: { skills: [orders] }'),
  })
  const { all, exitCode } = await project.run(['--agent', 'api'], env)
  expect(exitCode, all).toBe(0)
  expect(project.records('runs/a').map(({ success }) => success.pass)).toEqual([true, true])
  expect(flat(all)).toContain('MCP latency: withheld. alone has no server, so it has no latency to compare.')
})

test('a skill that cannot work is named before the run', { tags: 'slow' }, async () => {
  const project = plainFolder({ ...SKILL, 'trials.yaml': experiment(`a: { server: ${SERVER}, skills: [.] }`) })
  expect((await project.run()).all).toMatch(/trials.yaml:3: .* has no SKILL.md. List each skill's own folder: orders/)

  project.write('trials.yaml', experiment(`a: { server: ${SERVER}, skills: [orders] }`))
  expect((await project.run(['--agent', 'codex'])).all).toContain('Add shell: { commands: [cat] }')

  const ownAgent = (supports) => `
    import { apiAgent } from '${REPO}/dist/src/index.js'
    const api = apiAgent()
    const agent = { ...api, name: 'mine', supports: ${supports}, run: (context) => api.run({ ...context, skills: [] }) }
    export default { arms: { a: { agent, skills: ['orders'] } }, tasks: [{ id: 't', prompt: 'Hi.', contains: 'hi', script: () => 'hi' }] }`
  project.write('own.ts', ownAgent('{}'))
  expect((await project.run(['own.ts'])).all).toContain('agent "mine" takes no skills')
  project.write('own.ts', ownAgent('{ skills: true }'))
  expect((await project.run(['own.ts'])).all).toContain(
    'mine did not tell the model the name and description of the skill "orders"',
  )
})

test('profile prices a skill beside a server', async () => {
  const project = plainFolder({ ...SKILL, 'long/SKILL.md': `---\ndescription: Things.\n---\n${'word '.repeat(1000)}` })
  const profile = async (...args) =>
    JSON.parse((await project.cli(['profile', '--agent', 'api', '--json', ...args, '--', 'node', 'server.mjs'])).stdout)
      .agents[0]
  const [plain, skilled] = [await profile(), await profile('--skill', 'orders', '--skill', 'long')]
  expect(skilled.tokens).toBe(plain.tokens)
  const [orders, long] = skilled.skills.each
  expect(skilled.skills.tokens).toBeGreaterThan(orders.listedTokens + long.listedTokens)
  expect(skilled.skills.tokens).toBeLessThan(200)
  expect(Math.round(long.loadedTokens / 100)).toBe(10)
})
