// Parts for the experiments that tests write. See `experiment` in source.ts.
import fs from 'node:fs'
import { fileURLToPath } from 'node:url'
import { defineSandbox, http, stdio } from 'vitest-trials'

export const SERVER = fileURLToPath(new URL('server.js', import.meta.url))

export const local = (env = {}) => ({
  server: stdio((context) => ({
    command: 'node',
    args: [SERVER, context.stateDir],
    env: typeof env === 'function' ? env(context) : env,
    writes: 'allow',
  })),
})

export const remote = (env = {}, config = {}, options = { lifetime: 'trial' }) => ({
  server: http(
    ({ stateDir, port }) => ({
      command: 'node',
      args: [SERVER, stateDir, String(port)],
      env,
      writes: 'allow',
      ...config,
    }),
    options,
  ),
})

const UNRULY = fileURLToPath(new URL('unruly.js', import.meta.url))

/** The server of unruly.js, on each transport. */
export const unruly = {
  stdio: (env = {}) => stdio({ command: 'node', args: [UNRULY], env }),
  http: (env = {}) =>
    http(({ port }) => ({ command: 'node', args: [UNRULY, String(port)], env }), { lifetime: 'trial' }),
}

/** A task that makes these calls, and passes when the last one succeeds. */
export const calling = (id, ...calls) => ({
  id,
  tier: 1,
  setup: () => ({}),
  prompt: () => `Do ${id}.`,
  script: async ({ agent }) => {
    for (const call of calls) await agent.attempt(...[call].flat())
  },
  successCheck: ({ toolCalls }) => ({ answered: toolCalls.at(-1)?.result?.isError === false }),
})

/** Stands for a remote resource: a file in the project, which no temp folder's removal takes along. */
export const boxes = defineSandbox({
  kind: 'box',
  list: () => (fs.existsSync('boxes') ? fs.readdirSync('boxes') : []),
  delete: (id) => fs.rmSync(`boxes/${id}`, { force: true }),
})

export function setup({ random, stateDir, claim, seed, armHash }) {
  const id = `box-${seed}-${armHash}`
  claim(boxes, id)
  fs.mkdirSync('boxes', { recursive: true })
  fs.writeFileSync(`boxes/${id}`, '')
  fs.appendFileSync('setups.log', `${id}\n`)
  const cents = random.int(100, 999_999)
  fs.writeFileSync(`${stateDir}/order.json`, JSON.stringify({ cents }))
  return { given: { orderId: random.hex(6) }, hidden: { cents } }
}

export async function solve({ agent }) {
  await agent.write('answer.json', { cents: (await agent.call('get_order')).json().cents })
}

export const task = (id = 'total', changes = {}) => ({
  id,
  tier: 1,
  setup,
  prompt: ({ given }) => `Save the total of order ${given.orderId} in answer.json.`,
  script: solve,
  successCheck: ({ hidden, files }) => ({ total: { expected: hidden.cents, found: files.json('answer.json')?.cents } }),
  ...changes,
})

/** A task whose prompt tells agent.js how to behave. It always fails, as a baseline must. */
export const order = (behaviour, changes = {}) =>
  task(behaviour, {
    prompt: () => behaviour,
    successCheck: ({ files }) => ({ 'no tools': files.names.includes('never') }),
    ...changes,
  })
