import { defineConfig } from 'vitest/config'
import { trials } from 'vitest-trials'

export default defineConfig({
  test: {
    projects: [
      { plugins: [trials('experiments/example/experiment.ts')] },
      { plugins: [trials('vitest-trials/experiments/github')] },
      { test: { name: 'tests' } }, // your own tests
    ],
  },
})
