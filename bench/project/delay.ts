import { defineExperiment } from 'vitest-trials'
import { overHttp, waitTask } from './waiting.ts'

export default defineExperiment({
  name: 'delay',
  arms: { far: overHttp({ delayMs: 50 }), near: overHttp() },
  tasks: [waitTask([0, 0, 0, 0, 0, 0])],
  defaults: { n: 10 },
})
