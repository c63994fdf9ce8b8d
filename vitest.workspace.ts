import type { TestProjectConfiguration } from 'vitest/config'
import { buildIfStale } from './scripts/build/build.js'

// The checkout runs the built package, as a user's project does. Vite would look for a literal name before it is built.
await buildIfStale()
const { trials }: typeof import('vitest-trials') = await import(new URL('dist/src/index.js', import.meta.url).href)

const tags = [{ name: 'slow', description: 'Left to test:thorough, so that npm test stays quick.' }]

export default [
  { plugins: [trials('experiments/github/experiment.ts')] },
  { plugins: [trials('experiments/playwright/experiment.ts')] },
  {
    test: {
      name: 'unit',
      tags,
      include: ['tests/**/*.test.ts'],
      exclude: ['tests/e2e/**', 'tests/thorough/**'],
      testTimeout: 60_000,
      maxWorkers: 2,
    },
  },
  ...['e2e', 'thorough'].map((name) => ({
    test: {
      name,
      tags,
      include: [`tests/${name}/**/*.test.ts`],
      testTimeout: 300_000,
      hookTimeout: 300_000,
      maxWorkers: 2,
    },
  })),
] satisfies TestProjectConfiguration[]
