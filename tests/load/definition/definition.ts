import { stdio } from '../../../src/core/server.ts'

export const task = (id, changes = {}) => ({
  id,
  tier: 1,
  setup: () => ({}),
  prompt: () => 'Go.',
  script: () => {},
  successCheck: () => ({ ok: true }),
  ...changes,
})

export const definition = (changes = {}) => ({
  name: 'shop',
  arms: { baseline: {}, local: { server: stdio({ command: 'a' }) }, remote: { server: stdio({ command: 'b' }) } },
  tasks: [task('one'), task('two', { tier: 2, applicableArms: ['local', 'remote'] })],
  ...changes,
})
