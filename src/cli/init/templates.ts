export const EXPERIMENT_FILE = 'experiments/example/experiment.ts'

/** An experiment's source, and what to tell the user about it. */
export interface Starter {
  code: string
  lines: string[]
}

/** A value as source text. JSON leaves in the line separators that would end a comment, and other unseen characters. */
export function literal(value: unknown): string {
  const toEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  return JSON.stringify(value).replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, toEscape)
}

/** A tsconfig that compiles to CommonJS refuses `import.meta`, whatever a package.json says. */
export function allowImportMeta(code: string): string {
  return code.replace(/^const .*import\.meta\.url/m, '// @ts-ignore Vitest loads this file as a module.\n$&')
}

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
