import { defineExperiment } from 'vitest-trials'
import github from './github.ts'

/** The GitHub experiment with one more check in every task, so that every stored grade changes. */
export default defineExperiment({
  ...github,
  tasks: github.tasks.map((task) => ({
    ...task,
    successCheck: (evidence) => ({ ...task.successCheck(evidence), 'it said something': evidence.messages.length > 0 }),
  })),
})
