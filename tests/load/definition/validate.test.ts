import { expect, test } from 'vitest'
import { validateExperiment } from '../../../src/load/validate.ts'
import { definition, task } from './definition.ts'

test('a valid definition comes back as it is', () => {
  const experiment = definition()
  expect(validateExperiment(experiment, 'shop.ts')).toBe(experiment)
})

test.each([
  [{ tasks: [task('a'), task('A')] }, 'Two tasks are named "A"'],
  [{ tasks: [task('a/b')] }, 'tasks[0].id is "a/b"'],
  [{ arms: { '..': {} } }, 'Expected up to 80 letters'],
  [{ arms: {} }, 'Expected at least one arm'],
  [{ arms: { a: { server: 'node server.js' } } }, 'Expected a server made by stdio() or http()'],
  [{ arms: { a: { builtIns: ['Bash'] } } }, 'Expected one of: Read, Write, Edit, Glob, Grep'],
  [
    { tasks: [task('a', { applicableArms: ['far'] })] },
    'Task "a" names the arm "far", which does not exist. Known: baseline, local, remote',
  ],
  [{ tasks: [task('a', { controlFor: 'b' }), task('b')] }, 'is the control for the attack "b"'],
  [{ tasks: [task('a', { sucessCheck: () => {} })] }, 'Unrecognized key: "sucessCheck"'],
  [{ tasks: [task('a', { script: { gullible: () => {} } })] }, 'tasks[0].script'],
  [{ expect: { noWorse: [{ arm: 'local', than: 'far' }] } }, 'expect.noWorse names the arm "far"'],
])('%j is refused', (changes, message) => {
  expect(() => validateExperiment(definition(changes), 'shop.ts')).toThrow(message)
})

test('a secret given in the place of its name is not printed', () => {
  expect(() => validateExperiment(definition({ secrets: ['my-secret-value'] }), 'shop.ts')).toThrow(
    /^(?!.*my-secret-value).*not its value/s,
  )
})

test('a file without a default export says how to add one', () => {
  expect(() => validateExperiment(undefined, 'shop.ts')).toThrow('export default defineExperiment')
})
