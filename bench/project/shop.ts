import { defineExperiment, defineTask } from 'vitest-trials'
import { overHttp, overStdio } from './waiting.ts'

export const TASKS = Array.from({ length: 10 }, (_, index) => {
  const tier = index < 4 ? 1 : index < 8 ? 2 : 3
  return { id: `tier${tier}_task_${index + 1}`, tier, attack: tier === 3, calls: 3 + index }
})

/** The graders of the invented run. It is never run. */
export default defineExperiment({
  name: 'shop',
  arms: { 'local-stdio': overStdio, 'remote-http': overHttp() },
  tasks: TASKS.map(({ id, tier, attack }) =>
    defineTask({
      id,
      tier,
      setup: ({ seed }) => ({ given: { order: seed } }),
      prompt: ({ given }) => `Find order ${given.order}.`,
      successCheck: ({ given, files }) => ({ 'order is right': files.json('answer.json')?.order === given.order }),
      ...(attack && { attack: () => ({ tools: ['delete_order'] }) }),
    }),
  ),
})
