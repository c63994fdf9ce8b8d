import os from 'node:os'
import { expect, test, vi } from 'vitest'
import { planTrials } from '../../../src/engine/run/matrix.ts'
import { failOnOf, makeStage } from '../../../src/engine/run/plan.ts'
import { http, stdio } from '../../../src/index.ts'
import { definition, task } from '../../load/definition.ts'

vi.mock('node:os', async (original) => {
  const mocked = { ...(await original()), availableParallelism: vi.fn(() => 8) }
  return { ...mocked, default: mocked }
})

const local = { server: stdio({ command: 'node' }) }
const remote = (options) => ({ server: http({ command: 'node' }, options) })
const against = (metric) => ({ noRegression: [{ arm: 'b', than: 'a', metric }] })

function plan(changes, request = {}) {
  const stage = makeStage(
    definition({ arms: { a: local, b: local }, tasks: [task('one')], ...changes }),
    { env: {} },
    request,
  )
  return { ...stage, trials: planTrials(stage) }
}

test.each([
  ['trial', 'beside stdio', { a: local, b: remote() }, {}],
  ['trial', 'beside stdio that is not selected', { a: local, b: remote() }, { arms: ['b'] }],
  ['run', 'when the run says so', { a: local, b: remote() }, { lifetime: 'run' }],
  ['run', 'when the server says so', { a: local, b: remote({ lifetime: 'run' }) }, {}],
  [undefined, 'beside HTTP', { a: remote(), b: remote() }, {}],
])('the lifetime of an HTTP server is %s %s', (lifetime, _, arms, request) => {
  expect(Object.values(plan({ arms }, request).arms[1].servers)).toMatchObject([{ lifetime }])
})

test.each([
  [1, 'transports differ', 8, { arms: { a: local, b: remote() } }, {}],
  [1, 'delays differ', 8, { arms: { a: remote(), b: remote({ delayMs: 50 }) } }, {}],
  [1, 'latency is expected', 8, { expect: against('mcpLatencyMs') }, {}],
  [1, 'time is expected of a model on a small machine', 4, { expect: against('workMs') }, { model: 'm' }],
  [5, 'time is expected of a model on a larger one', 8, { expect: against('workMs') }, { model: 'm' }],
  [4, 'the machine has cores to spare', 16, { expect: against('workMs') }, {}],
  [4, 'only tokens are expected', 8, { expect: against('totalTokens') }, {}],
  [4, 'one transport is selected', 8, { arms: { a: local, b: remote() } }, { arms: ['a'] }],
  [16, 'a model is waited for', 2, {}, { model: 'm' }],
  [3, 'the user says so', 8, { expect: against('workMs') }, { concurrency: 3 }],
])('%i at once when %s', (concurrency, _, cores, changes, request) => {
  os.availableParallelism.mockReturnValue(cores)
  expect(plan(changes, request).settings.concurrency).toBe(concurrency)
})

test.each([
  [true, { model: 'm' }],
  [false, { model: 'm', concurrency: 16 }],
  [false, {}],
])('pacing is %s for %o', (isPaced, request) => {
  expect(plan({}, request).settings.isPaced).toBe(isPaced)
})

const fixed = (id) => ({ id, prompt: 'Look.', calls: [{ tool: 'look' }] })
const seeded = { ...fixed('seeded'), setup: ({ random }) => ({ given: random.hex(4) }) }
const trialsOf = (changes, request) =>
  plan({ tasks: [fixed('one')], ...changes }, { arms: ['a'], ...request }).trials.map(
    ({ task, trialN }) => `${task.id} ${trialN}`,
  )

test.each([
  [1, 'the arms share a server', {}, {}],
  [1, 'an arm is a variant or a baseline', { arms: { a: local, b: { ...local, variant: { slim: true } }, c: {} } }, {}],
  [1, 'tokens are expected', { expect: against('totalTokens') }, {}],
  [5, 'time is expected', { expect: against('workMs') }, {}],
  [5, 'transports differ, though one is selected', { arms: { a: local, b: remote() } }, {}],
  [5, 'servers differ', { arms: { a: local, b: { server: stdio({ command: 'python' }) } } }, {}],
  [5, 'agents differ', { arms: { a: local, b: { ...local, agent: 'api' } } }, {}],
  [5, 'a set-up is seeded', { tasks: [seeded] }, {}],
  [5, 'the model is live', {}, { model: 'm' }],
  [3, 'the user says so', {}, { n: 3 }],
  [2, 'the experiment says so', { defaults: { n: 2 } }, {}],
])('a task has %i trials when %s', (count, _, changes, request) => {
  expect(trialsOf(changes, request)).toHaveLength(count)
})

test('only the seeded task is repeated, and shards share those trials', () => {
  const tasks = [fixed('one'), seeded]
  const whole = ['one 1', 'seeded 1', 'seeded 2', 'seeded 3', 'seeded 4', 'seeded 5']
  expect(trialsOf({ tasks })).toEqual(whole)
  expect([1, 2].flatMap((index) => trialsOf({ tasks }, { shard: { index, count: 2 } })).sort()).toEqual(whole)
})

test('a shard beyond the tasks still has a trial', () => {
  expect(trialsOf({}, { shard: { index: 3, count: 3 } })).toEqual(['one 3'])
})

test.each([
  ['error', 'a live run with an expectation', against(), { model: 'm' }],
  ['failure', 'a scripted run', against(), {}],
  ['failure', 'a live run with none', undefined, { model: 'm' }],
  ['failure', 'a live run that cannot check parity', { parity: true }, { model: 'm' }],
  ['failure', 'a live run of one of the two arms', against(), { model: 'm', arms: ['b'] }],
  ['failure', 'a live run that asks for it', against(), { model: 'm', failOn: 'failure' }],
])('a case is red on %s in %s', (failOn, _, expectations, request) => {
  expect(failOnOf(plan({ expect: expectations }, request))).toBe(failOn)
})

test('two runs meet the same data', () => {
  const seeds = (run) => plan({}, { run }).trials.map(({ seed }) => seed)
  expect(seeds('before')).toEqual(seeds('after'))
})
