import { defineExperiment } from 'vitest-trials'
import { overStdio, waitTask } from './waiting.ts'

export default defineExperiment({
  name: 'latency',
  arms: { stdio: overStdio },
  tasks: [waitTask(Array.from({ length: 17 }, (_, index) => (index % 2) * 100))],
  defaults: { n: 4 },
})
