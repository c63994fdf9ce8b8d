import { type Arm, defineTask, http, stdio, type Task } from 'vitest-trials'

export const overStdio: Arm = { server: stdio({ command: process.execPath, args: ['./server.js'] }) }

export function overHttp(): Arm {
  return { server: http(({ port }) => ({ command: process.execPath, args: ['./server.js', String(port)] })) }
}

/** One call of the server's tool for each of `waits`. */
export function waitTask(waits: number[]): Task {
  return defineTask({
    id: 'wait',
    tier: 1,
    setup: () => ({ given: { waits } }),
    prompt: ({ given }) => `Wait for each of these times: ${given.waits.join(', ')} ms.`,
    script: async ({ given, agent }) => {
      for (const ms of given.waits) await agent.call('wait', { ms })
    },
    successCheck: ({ given, toolCalls }) => ({
      'every call was answered': {
        expected: given.waits.length,
        found: toolCalls.filter(({ result }) => result?.isError === false).length,
      },
    }),
  })
}
