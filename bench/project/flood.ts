import { setTimeout as sleep } from 'node:timers/promises'
import { defineExperiment, defineTask } from 'vitest-trials'

export default defineExperiment({
  name: 'flood',
  arms: { baseline: {} },
  tasks: ['quiet', 'events', 'results', 'unreadable'].map((id) =>
    defineTask({
      id,
      tier: 1,
      setup: () => ({}),
      prompt: () => id,
      script: () => {},
      successCheck: ({ files }) => ({ 'it saved an answer': files.names.length > 0 }),
      // The worker must live until its peak has been read.
      cleanup: () => sleep(150),
    }),
  ),
  defaults: { n: 1 },
})
