import { stdio } from '../../src/core/server.ts'
import { resolveExperiment } from '../../src/load/resolve.ts'

export const task = (id, changes = {}) => ({
  id,
  tier: 1,
  setup: () => ({}),
  prompt: () => 'Go.',
  script: () => {},
  successCheck: () => ({ ok: true }),
  ...changes,
})

export const written = (changes = {}) => ({
  name: 'shop',
  arms: { baseline: {}, local: { server: stdio({ command: 'a' }) }, remote: { server: stdio({ command: 'b' }) } },
  tasks: [task('one'), task('two', { tier: 2, applicableArms: ['local', 'remote'] })],
  ...changes,
})

/** Resolves what a TypeScript file exports. */
export const resolve = (value, root = '/project') =>
  resolveExperiment({ value, file: `${root}/shop.ts`, source: 'shop.ts', packaged: false, root, code: [] })

export const definition = (changes = {}) => resolve(written(changes)).experiment
