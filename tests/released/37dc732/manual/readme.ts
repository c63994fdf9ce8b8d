import { writeFileSync } from 'node:fs'
import { defineExperiment, defineTask, http, stdio } from 'vitest-trials'

const server = '../../node_modules/vitest-trials/dist/fixtures/example/server.js' // relative to this file

const orderTotal = defineTask({
  id: 'order_total',
  tier: 1,
  setup: ({ random, stateDir }) => {
    const order = { id: random.hex(6), cents: random.int(100, 9999) }
    writeFileSync(`${stateDir}/orders.json`, JSON.stringify([order]))
    return { given: { id: order.id }, hidden: { cents: order.cents } }
  },
  prompt: ({ given }) => `Save the total of order ${given.id} in answer.json as {"cents": N}.`,
  script: async ({ given, agent }) => {
    const order = await agent.call('get_order', { id: given.id })
    await agent.write('answer.json', { cents: order.json().cents })
  },
  successCheck: ({ hidden, files }) => ({ 'total is right': files.json('answer.json')?.cents === hidden.cents }),
})

export default defineExperiment({
  name: 'example', // the name of its Vitest project
  arms: {
    baseline: {},
    'local-stdio': { server: stdio(({ stateDir }) => ({ command: 'node', args: [server, stateDir] })) },
    'remote-http': {
      server: http(({ stateDir, port }) => ({ command: 'node', args: [server, stateDir, `${port}`] }), { lifetime: 'trial' }),
    },
  },
  tasks: [orderTotal],
  expect: { parity: true },
})
