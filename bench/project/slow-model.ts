import { defineExperiment } from 'vitest-trials'
import { overHttp, overStdio, waitTask } from './waiting.ts'

export default defineExperiment({
  name: 'slow-model',
  arms: { stdio: overStdio, http: overHttp() },
  tasks: [waitTask([0], 2000)],
})
