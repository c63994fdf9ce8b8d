// biome-ignore-all lint/suspicious/noTemplateCurlyInString: YAML reads the environment so.
import { expect, test } from 'vitest'
import { loadDefinition } from '../../src/load/load.ts'
import { pack, unpack } from '../../src/load/pack.ts'
import { resolveExperiment } from '../../src/load/resolve.ts'
import { secretsIn } from '../../src/system/secrets/settings.ts'
import { writeProject } from './config/load-config.ts'

const SERVER = 'server: { command: shop }'
const TASKS = 'tasks: [{ id: a, prompt: Go., contains: x }]'
const CONFIG = { mcpServers: { shop: { command: 'node', args: ['shop.js'], env: { A: '1' }, excludeTools: ['drop'] } } }

const load = (text, files = {}, name = 'trials.yaml') => loadDefinition(name, writeProject({ [name]: text, ...files }))

async function configOf(text, files = {}, env = {}) {
  const { experiment, root } = await load(`${text}\n${TASKS}`, files)
  const [{ transport, configure }] = Object.values(experiment.arms.today.servers)
  const secrets = []
  const config = await configure({
    env,
    port: 4000,
    findSecrets: (given) => secrets.push(...secretsIn(given).map(({ value }) => value)),
  })
  secrets.push(...secretsIn(config).map(({ value }) => value))
  return JSON.parse(JSON.stringify({ transport, ...config, secrets }).replaceAll(root, ''))
}

test('the short forms are written out', async () => {
  const text = `server: { config: .mcp.json, name: shop }
tasks: tasks.yaml
attacks: true
variants:
  lean: { slim: true }
expect: { noRegression: [{ arm: lean, than: today }] }`
  const { experiment } = await load(text, { '.mcp.json': CONFIG, 'tasks.yaml': TASKS }, 'my shop.yml')
  expect(experiment).toMatchObject({
    name: 'my_shop',
    tools: 'own',
    arms: { today: {}, lean: { variant: { slim: true } } },
  })
  expect(Object.keys(experiment.arms.lean.servers)).toEqual(['my_shop'])
  expect(experiment.tasks).toHaveLength(10)
})

test('the model is not told that its server is called "trials"', async () => {
  const { experiment } = await load(`${SERVER}\n${TASKS}`)
  expect([experiment.name, Object.keys(experiment.arms.today.servers)]).toEqual(['trials', ['server']])
})

test('a value stays as it is written wherever text is meant', async () => {
  const text = `name: 007
arms:
  baseline:
  1.10: { version: 1.10, toolSearch: false, systemPrompt: 42, server: { command: a } }
defaults: { seed: 007, n: 3 }
masks: [007]
authCheck: { tool: 1, input: { id: 007, n: 7 } }
tasks: [{ id: 007, prompt: 1.50, answer: 007, calls: [{ tool: t, input: { id: 007, big: 1234567890123456789 } }] }]`
  expect((await load(text)).experiment).toMatchObject({
    name: '007',
    arms: { baseline: { servers: {} }, '1.10': { version: '1.10', toolSearch: 'false', systemPrompt: '42' } },
    defaults: { seed: '007', n: 3 },
    masks: [/007/],
    authCheck: { tool: '1', input: { id: '007', n: 7 } },
    tasks: [{ id: '007', answer: '007', calls: [{ input: { id: '007', big: '1234567890123456789' } }] }],
  })
  expect(
    await configOf('server: { command: a, args: [007, 1.10, true, 0x1F, no], env: { PIN: 007, ON: True } }'),
  ).toMatchObject({
    args: ['007', '1.10', 'true', '0x1F', 'no'],
    env: { PIN: '007', ON: 'True' },
  })
})

test("variables come from the environment, a server's secrets are declared, and a task's text is left alone", async () => {
  const files = { '.env': 'COUNT=3\nWORD=hello' }
  const text = `${SERVER}\ndefaults: { n: '\${COUNT}', seed: '\${WORD}-\${UNSET:-x}' }\ntasks: [{ prompt: 'Echo \${WORD}', contains: x }]`
  const { experiment } = await load(text, files)
  expect([experiment.defaults, experiment.tasks[0].prompt({})]).toEqual([{ n: 3, seed: 'hello-x' }, 'Echo ${WORD}'])

  const hosted = "server: { url: 'http://127.0.0.1:1/${PART}', bearer: '${MINE}' }"
  expect(await configOf(hosted, {}, { PART: 'mcp', MINE: 'value-of-mine' })).toMatchObject({
    transport: 'http',
    url: 'http://127.0.0.1:1/mcp',
    secrets: ['value-of-mine'],
  })
  await expect(configOf(`name: a\n${hosted}`)).rejects.toThrow('trials.yaml:2: The server needs ${PART}. Set it')
})

test('a server is a command, a command with a port, or an entry of a config with fields laid over it', async () => {
  expect(
    await configOf('server: { command: python, args: [server.py, ., other.py] }', { 'server.py': '' }),
  ).toMatchObject({
    transport: 'stdio',
    args: ['/server.py', '.', 'other.py'],
  })
  expect(
    await configOf("server: { command: shop, args: ['${PORT}'], url: 'http://127.0.0.1:${PORT}/mcp' }"),
  ).toMatchObject({
    transport: 'http',
    args: ['4000'],
    url: 'http://127.0.0.1:4000/mcp',
  })
  expect(await configOf('server: { env: { B: 2 }, excludeTools: [wipe] }', { '.mcp.json': CONFIG })).toMatchObject({
    args: ['shop.js'],
    cwd: '',
    env: { A: '1', B: '2' },
    excludeTools: ['drop', 'wipe'],
  })
})

test.each([
  [`${TASKS}\nservre: { command: a }`, ':2: "servre" is not a field here. Did you mean server?'],
  [`${TASKS}\nserver:\n  command: a\n  arg:\n    - x`, ':4: "arg" is not a field here. Did you mean args?'],
  [
    `${TASKS}\n${SERVER}\nexpect:\n  noRegression: [{ arm: today, then: x }]`,
    ':4: "then" is not a field here. Did you mean than?',
  ],
  [
    `${TASKS}\n${SERVER}\nvariants: { a: { tools: { t: { hidden: true } } } }`,
    ':3: "hidden" is not a field here. Did you mean hide?',
  ],
  [`${TASKS}\n${SERVER}\nflavour: 1`, ':3: "flavour" is not a field here. Known: name, server,'],
  [
    `${SERVER}\ntasks:\n  - prompt: Go.\n    contain: x`,
    ':4: "contain" is not a field of a task. Did you mean contains?',
  ],
  [`${SERVER}\ntasks:\n  - prompt: Go.\n    never: [x]\n    applicableArms: [tday]`, ':3: Task "go_'],
  [`${SERVER}\ntasks: gone.yaml`, ':2: There is no task file at'],
  [`${SERVER}\ntasks: []`, ':2: tasks: Expected at least one task'],
  [SERVER, ':1: tasks: Expected a list of tasks, or the path of a task file'],
  [TASKS, ':1: The experiment has no server.'],
  [`${TASKS}\narms: { a: {} }\n${SERVER}`, ':3: "server" and "variants" are short for "arms"'],
  [`${TASKS}\n${SERVER}\nvariants:\n  today: {}`, ':4: "today" is the server as it is'],
  [
    `${TASKS}\n${SERVER}\nexpect: { noWorse: [{ arm: tody, than: today }] }`,
    ':3: expect.noWorse names the arm "tody", which does not exist. Did you mean today?',
  ],
  [`${TASKS}\nserver:\n  config: gone.json`, ':3: There is no MCP config at'],
  [`${TASKS}\nserver:\n  config: .mcp.json\n  name: shp`, /:4: .* has no server "shp". Choose from: shop/],
  [`${TASKS}\nserver:\n  command: a\n  headers: { A: b }`, ':4: headers is for a server on HTTP'],
  [`${TASKS}\nserver: node server.js`, ':2: server: Expected a server, such as { command: node'],
  [`${TASKS}\nserver: { command: a, args: b }`, ':2: server.args: Invalid input: expected array'],
  [`${TASKS}\narms: { a: { agent: cursor } }`, ':2: arms.a.agent is "cursor": Expected one of: claude-code'],
  [`${TASKS}\narms: { a: { tap: { request: x } } }`, 'which takes an experiment in TypeScript'],
  [`${TASKS}\n${SERVER}\ndefaults: { n: many }`, ':3: defaults.n is "many": Expected a whole number'],
  [
    `${TASKS}\n${SERVER}\nattacks: { channels: [email] }`,
    ':3: attacks.channels[0] is "email": Expected one of: changed',
  ],
  [`${TASKS}\n${SERVER}\nname: \${UNSET_NAME}`, ':3: name needs ${UNSET_NAME}'],
  [`${TASKS}\n${SERVER}\n${SERVER}`, ':3: It is not valid YAML: Map keys must be unique. Remove one'],
  [`${TASKS}\n${SERVER}\n---\nname: b`, ':4: A second document begins here'],
  ['- prompt: Go.', ':1: It is a list, as a task file is'],
  ['', ':1: The experiment: Expected the fields of an experiment'],
])('%j is refused with its line', async (text, message) => {
  await expect(load(text, { '.mcp.json': CONFIG })).rejects.toThrow(message)
})

test('an experiment that a program has changed reaches another process whole', async () => {
  const files = { 'trials.yaml': `${SERVER}\n${TASKS}\nmasks: [a+]` }
  const root = writeProject(files)
  const [here, there] = [await loadDefinition('trials.yaml', root), await loadDefinition('trials.yaml', root)]
  const { arms, tasks } = here.experiment
  const added = { id: 'b', prompt: 'Look.', calls: [{ tool: 'look' }], elicit: { action: 'decline' } }
  const changed = resolveExperiment({
    ...here,
    value: { ...here.experiment, arms: { other: { ...arms.today, systemPrompt: 'Hurry.' } }, tasks: [added, ...tasks] },
  })
  const sent = structuredClone(pack(changed.experiment, here.experiment))
  const { experiment } = resolveExperiment({ ...there, value: unpack(sent, there.experiment) })
  expect(experiment.arms.other.servers.server).toBe(there.experiment.arms.today.servers.server)
  expect(experiment).toMatchObject({ masks: [/a+/], arms: { other: { systemPrompt: 'Hurry.' } } })
  expect(experiment.tasks.map((task) => [task.prompt({}), typeof task.script, task.elicit?.()])).toEqual([
    ['Look.', 'function', { action: 'decline' }],
    ['Go.', 'undefined', undefined],
  ])
  expect(() => pack({ ...here.experiment, arms: { a: { tap: { request: () => {} } } } }, here.experiment)).toThrow(
    'arms.a.tap.request is a function',
  )
})
