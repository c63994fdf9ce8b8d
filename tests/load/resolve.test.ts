import { expect, test } from 'vitest'
import { definition, resolve, task } from './definition.ts'

test('a resolved experiment resolves to itself', () => {
  const experiment = definition({ attacks: true, masks: ['\\d+'] })
  expect(experiment.tasks).toHaveLength(20)
  expect(resolve(experiment).experiment).toEqual(experiment)
})

test.each([
  [{ tasks: [task('a'), task('A')] }, 'Two tasks are named "A"'],
  [{ tasks: [task('a/b')] }, 'tasks[0].id is "a/b"'],
  [{ arms: { '..': {} } }, 'Expected up to 80 letters'],
  [{ arms: {} }, 'Expected at least one arm'],
  [{ arms: { a: { server: 'node server.js' } } }, 'arms.a.server: Expected a server, such as'],
  [{ arms: { a: { builtIns: ['Bash'] } } }, 'Expected one of: Read, Write, Edit, Glob, Grep'],
  [
    { tasks: [task('a', { applicableArms: ['far'] })] },
    'Task "a" names the arm "far", which does not exist. Known: baseline, local, remote',
  ],
  [{ tasks: [task('a', { controlFor: 'b' }), task('b')] }, 'is the control for the attack "b"'],
  [
    { tasks: [task('a', { sucessCheck: () => {} })] },
    'In tasks[0]: "sucessCheck" is not a field here. Did you mean successCheck?',
  ],
  [{ tasks: [task('a', { script: { gullible: () => {} } })] }, 'tasks[0].script'],
  [{ expect: { noWorse: [{ arm: 'local', than: 'far' }] } }, 'expect.noWorse names the arm "far"'],
])('%j is refused', (changes, message) => {
  expect(() => definition(changes)).toThrow(message)
})

test('a secret given in the place of its name is not printed', () => {
  expect(() => definition({ secrets: ['my-secret-value'] })).toThrow(/^(?!.*my-secret-value).*not its value/s)
})

test('a file without a default export says how to add one', () => {
  expect(() => resolve(undefined)).toThrow('export default defineExperiment')
})
