import { setTimeout as sleep } from 'node:timers/promises'
import { type Arm, defineTask, http, stdio, type Task } from 'vitest-trials'

export const overStdio: Arm = { server: stdio({ command: process.execPath, args: ['./server.js'] }) }

export function overHttp(options: Parameters<typeof http>[1] = {}): Arm {
  return { server: http(({ port }) => ({ command: process.execPath, args: ['./server.js', String(port)] }), options) }
}

/** One call of the server's tool for each of `waits`, from a model that takes `replyMs` over every reply. */
export function waitTask(waits: number[], replyMs = 0): Task {
  const think = (): Promise<void> | null => (replyMs > 0 ? sleep(replyMs) : null)
  return defineTask({
    id: 'wait',
    tier: 1,
    setup: () => ({ given: { waits } }),
    prompt: ({ given }) => `Wait for each of these times: ${given.waits.join(', ')} ms.`,
    script: async ({ given, agent }) => {
      for (const ms of given.waits) {
        await think()
        await agent.call('wait', { ms })
      }
      await think()
    },
    successCheck: ({ given, toolCalls }) => ({
      'every call was answered': {
        expected: given.waits.length,
        found: toolCalls.filter(({ result }) => result?.isError === false).length,
      },
    }),
  })
}
