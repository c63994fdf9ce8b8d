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
  [4, 'time is expected of a model on a larger one', 8, { expect: against('workMs') }, { model: 'm' }],
  [4, 'the machine has cores to spare', 16, { expect: against('workMs') }, {}],
  [4, 'only tokens are expected', 8, { expect: against('totalTokens') }, {}],
  [4, 'one transport is selected', 8, { arms: { a: local, b: remote() } }, { arms: ['a'] }],
  [3, 'the user says so', 8, { expect: against('workMs') }, { concurrency: 3 }],
])('%i at once when %s', (concurrency, _, cores, changes, request) => {
  os.availableParallelism.mockReturnValue(cores)
  expect(plan(changes, request).settings.concurrency).toBe(concurrency)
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
