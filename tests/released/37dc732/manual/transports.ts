import { defineExperiment, defineTask, http, stdio } from 'vitest-trials'

const command = 'mcp-server-everything'

const sum = defineTask({
  id: 'sum',
  tier: 1,
  setup: ({ random }) => ({ given: { a: random.int(100, 999), b: random.int(100, 999) } }),
  prompt: ({ given }) => `Add ${given.a} and ${given.b} with a tool, and save its reply in answer.txt.`,
  script: async ({ given, agent }) => agent.write('answer.txt', (await agent.call('get-sum', given)).text),
  successCheck: ({ given, files, toolCalls }) => ({
    'the sum is right': files.text('answer.txt')?.includes(String(given.a + given.b)),
    'the tool was used': toolCalls.some(({ tool }) => tool === 'get-sum'),
  }),
})

export default defineExperiment({
  name: 'example',
  arms: {
    baseline: {},
    stdio: { server: stdio({ command, args: ['stdio'] }) },
    http: { server: http(({ port }) => ({ command, args: ['streamableHttp'], env: { PORT: `${port}` } })) },
  },
  tasks: [sum],
  expect: { parity: true },
})
