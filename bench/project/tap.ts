import { defineExperiment } from 'vitest-trials'
import { overHttp, overStdio, waitTask } from './waiting.ts'

export default defineExperiment({ name: 'tap', arms: { stdio: overStdio, http: overHttp() }, tasks: [waitTask([0])] })
