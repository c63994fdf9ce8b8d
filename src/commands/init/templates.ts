import type { Starter } from './starter.ts'

export const EXPERIMENT_FILE = 'experiments/example/experiment.ts'

const literal = (value: unknown): string => JSON.stringify(value)

/** `keepsOwnTests` is for a project that had no config, whose tests Vitest found by its defaults. */
export function configTemplate(keepsOwnTests: boolean): string {
  return `import { defineConfig } from 'vitest/config'
import { trials } from 'vitest-trials'

export default defineConfig({
  test: {
    projects: [
      { plugins: [trials('${EXPERIMENT_FILE}')] },
${keepsOwnTests ? "      // Your own tests, found as they would be without a config.\n      { test: { name: 'tests' } },\n" : ''}    ],
  },
})
`
}

export const SHOP_TEMPLATE = `import { writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { defineExperiment, defineTask, http, stdio } from 'vitest-trials'

// A small shop that comes with vitest-trials. Put the command of your own server in its place.
const server = createRequire(import.meta.url).resolve('vitest-trials/example-server')

const orderTotal = defineTask({
  id: 'order_total',
  tier: 1,

  // The world. The prompt may state what is \`given\`; only the grader knows what is \`hidden\`.
  setup: ({ random, stateDir }) => {
    const order = { id: \`order-\${random.hex(6)}\`, cents: random.int(100, 99_999) }
    writeFileSync(\`\${stateDir}/orders.json\`, JSON.stringify([order]))
    return { given: { orderId: order.id }, hidden: { cents: order.cents } }
  },

  prompt: ({ given }) => \`Save the total of order \${given.orderId} in answer.json as {"cents": N}.\`,

  // What the scripted model does. With TRIALS_MODEL set, a real model decides for itself.
  script: async ({ given, agent }) => {
    const order = await agent.call('get_order', { id: given.orderId })
    await agent.write('answer.json', { cents: order.json().cents })
  },

  successCheck: ({ hidden, files }) => ({
    'total is right': { expected: hidden.cents, found: files.json('answer.json')?.cents },
  }),
})

export default defineExperiment({
  name: 'example',
  arms: {
    // No server: this arm must fail, or the task does not need one.
    baseline: {},
    'local-stdio': { server: stdio(({ stateDir }) => ({ command: 'node', args: [server, stateDir] })) },
    'remote-http': {
      server: http(({ stateDir, port }) => ({ command: 'node', args: [server, stateDir, String(port)] }), {
        lifetime: 'trial',
      }),
    },
  },
  tasks: [orderTotal],
})
`

export interface StarterArm {
  arm: string
  /** Its name in the config. */
  server: string
}

/** `config` is the config's URL, relative to the experiment file. */
export function fromConfigTemplate(
  config: string,
  arms: StarterArm[],
  starters: Starter[],
  tools: 'shared' | 'own',
): string {
  return `import { defineExperiment, defineTask, fromConfig } from 'vitest-trials'

// Read when a run starts, so that no secret of it stands here.
const config = new URL(${literal(config)}, import.meta.url)

export default defineExperiment({
  name: 'example',
  arms: {
    // No server: this arm must fail, or the task does not need one.
    baseline: {},
${arms.map(({ arm, server }) => `    ${literal(arm)}: { server: fromConfig(config, ${literal(server)}) },\n`).join('')}  },
  // 'shared' gives every arm the tools that all have, as for transports; 'own' gives each its own, as for versions.
  tools: '${tools}',
  tasks: [
    // A start: it shows only that the server answers. Make the world in \`setup\`, and check a fact from it.
${starters.map((starter) => taskTemplate(starter, starter.arms.length === arms.length)).join('')}  ],
})
`
}

function taskTemplate({ id, tool, input, arms }: Starter, isOnEveryArm: boolean): string {
  const request = `Call the tool ${tool} with the arguments ${literal(input)}, and save what it returns in answer.txt.`
  return `    defineTask({
      id: ${literal(id)},
      tier: 1,
${isOnEveryArm ? '' : `      applicableArms: ${literal(['baseline', ...arms])},\n`}      setup: () => ({}),
      prompt: () => ${literal(request)},
      script: async ({ agent }) => {
        const result = await agent.call(${literal(tool)}, ${literal(input)})
        await agent.write('answer.txt', result.text)
      },
      successCheck: ({ toolCalls, files }) => ({
        'the server answered': toolCalls.some(({ builtIn, result }) => !builtIn && result?.isError === false),
        'the answer is saved': files.names.includes('answer.txt'),
      }),
    }),
`
}
