import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { library } from '../../system/libraries.ts'
import { printableJson } from '../../system/text/format.ts'
import { shortPath } from '../../system/text/short-path.ts'
import type { Starting } from './starter.ts'

export const EXPERIMENT_FILE = 'experiments/example/experiment.ts'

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

export function shopStarter(): Starting {
  const server = shortPath(createRequire(import.meta.url).resolve('vitest-trials/example-server'))
  const task = {
    id: 'order_total',
    prompt: 'What is the total of order 7, in cents?',
    contains: '4200',
    calls: [{ tool: 'get_order', input: { id: '7' }, returns: '4200' }],
  }
  return {
    experiment: { server: { command: 'node', args: [server] }, tasks: [task] },
    todo: ['This server is a small shop that comes with vitest-trials. Put your own in its place.'],
  }
}

export function toYaml({ experiment, todo }: Starting): string {
  const { Document, visit } = library('yaml')
  const document = new Document(experiment, { aliasDuplicateObjects: false })
  visit(document, {
    Pair(_, { key, value }) {
      if (['server', 'calls', 'applicableArms'].includes(String(key))) Object.assign(Object(value), { flow: true })
    },
  })
  const schema = 'node_modules/vitest-trials/docs/trials.schema.json'
  const comments = [...(existsSync(schema) ? [`yaml-language-server: $schema=${schema}`] : []), ...todo]
  return comments.map((line) => `# ${line}\n`).join('') + document.toString({ lineWidth: 0 })
}

export function toTypeScript({ experiment, todo }: Starting): string {
  const value = printableJson({ name: 'example', ...experiment })
  return `import { defineExperiment } from 'vitest-trials'\n\n${todo.map((line) => `// ${line}\n`).join('')}export default defineExperiment(${value})\n`
}
