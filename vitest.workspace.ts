import type { TestProjectConfiguration } from 'vitest/config'

export default [
  { test: { name: 'unit', include: ['tests/**/*.test.ts'], exclude: ['tests/e2e/**'], testTimeout: 60_000 } },
] satisfies TestProjectConfiguration[]
