import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { defineExperiment, defineSandbox, defineService, defineTask, stdio } from 'vitest-trials'

// A folder stands for a hosted service here.
const host = defineService({
  name: 'host',
  start: () => {
    mkdirSync('hosted', { recursive: true })
    return { dir: resolve('hosted') }
  },
})

const buckets = defineSandbox({
  kind: 'bucket',
  list: ({ use }) => readdirSync(use(host).dir),
  delete: (id, { use }) => rmSync(`${use(host).dir}/${id}`, { recursive: true, force: true }),
})

const orderTotal = defineTask({
  id: 'order_total',
  tier: 1,
  setup: ({ seed, armHash, random, claim, use }) => {
    // The arms of a block run side by side, so armHash keeps their names apart.
    const id = `bucket-${seed}-${armHash}`
    const [dir, cents] = [`${use(host).dir}/${id}`, random.int(100, 9999)]
    claim(buckets, id)
    mkdirSync(dir)
    writeFileSync(`${dir}/orders.json`, JSON.stringify([{ id: 'last', cents }]))
    return { hidden: { cents }, server: { args: [dir] } }
  },
  prompt: () => 'Save the order with the id "last" in answer.json.',
  script: async ({ agent }) => agent.write('answer.json', (await agent.call('get_order', { id: 'last' })).json()),
  successCheck: ({ hidden, files }) => ({ total: { expected: hidden.cents, found: files.json('answer.json')?.cents } }),
})

export default defineExperiment({
  name: 'example',
  services: [host],
  sandboxes: [buckets],
  arms: {
    shop: {
      server: stdio({ command: 'node', args: ['../../node_modules/vitest-trials/dist/fixtures/example/server.js'] }),
    },
  },
  tasks: [orderTotal],
})
