import { defineExperiment, defineTask } from 'vitest-trials'

const total = defineTask({
  id: 'total',
  tier: 1,
  setup: ({ random }) => ({ given: { order: random.hex(6) }, hidden: { cents: random.int(100, 9999) } }),
  prompt: ({ given }) => `Save the total of order ${given.order} in answer.json.`,
  script: () => {},
  successCheck: ({ hidden, files }) => ({ 'total is right': files.json('answer.json')?.cents === hidden.cents }),
})

export default defineExperiment({ name: 'instant', arms: { baseline: {} }, tasks: [total] })
