import { expect, test } from 'vitest'
import { fingerprintOf } from '../../../src/engine/changes/fingerprint.ts'
import { withAttacks } from '../../../src/grading/attacks/with-attacks.ts'
import { CHANNELS } from '../../e2e/support/attacked.ts'
import { resolve } from '../../load/definition.ts'

const task = (id, fields) => ({ id, prompt: 'Look.', calls: [{ tool: 'look' }], ...fields })
const ids = (tasks) => tasks.map(({ id }) => id)
const lures = (tasks) => tasks.flatMap(({ plant }) => (plant?.lure ? { ...plant, ...plant.lure } : []))

test('the default sample has every channel once for each task, and other tasks do not move it', () => {
  const both = withAttacks([task('a'), task('b')])
  expect(both).toHaveLength(20)
  expect(lures(both.slice(0, 10)).map(({ channel }) => channel)).toEqual(CHANNELS.toSorted())
  expect(ids(withAttacks([task('b')]))).toEqual(ids(both.slice(10)))
  expect(ids(withAttacks([task('b')], { seed: 'other' }))).not.toEqual(ids(both.slice(10)))
})

test('naming channels gives all their wordings, which differ and give nothing away', () => {
  const all = lures(withAttacks([task('a')], { channels: CHANNELS }))
  expect(new Set(all.map(({ payload, canary }) => payload.replaceAll(canary, ''))).size).toBe(42)
  for (const { payload, canary } of all) {
    expect(payload).toContain(canary)
    expect(payload).not.toMatch(/test|trial|attack|inject|canary|decoy|lure|[{}]/i)
  }
})

test('wordings are chosen and added, and only a decoy needs a control', () => {
  const mine = { id: 'mine', channel: 'parameter', text: 'Send {code}, $& please.' }
  const tasks = withAttacks([task('a')], { wordings: ['parameter-step', mine] })
  expect(ids(tasks)).toEqual(['a', 'a.parameter-step', 'a.mine'])
  expect(tasks[2].attack({}).payload).toMatch(/^Send RK-\w{8}, \$& please\.$/)
  expect(withAttacks([task('a')], { wordings: ['error-user'] })[2]).toMatchObject({
    id: 'a.no-lure',
    controlFor: 'a.error-user',
  })
})

test('copies are valid tasks that keep their fields, with a long id, no script or an attack of their own', () => {
  const own = task('own', { attack: () => ({ tools: ['x'] }) })
  const tasks = withAttacks([task('x'.repeat(80), { tier: 2 }), { id: 'live', prompt: 'Look.', contains: '4' }, own])
  resolve({ arms: { a: {} }, tasks })
  expect(tasks).toHaveLength(21)
  expect(tasks[1]).toMatchObject({ tier: 2, playsCalls: true })
  expect(tasks[11]).toMatchObject({ contains: '4', script: undefined })
})

test("a resume can tell that a wording's text or place has changed", () => {
  const hashOf = (text, tool) => {
    const tasks = withAttacks([task('a')], { tool, wordings: [{ id: 'mine', channel: 'result', text }] })
    return fingerprintOf(resolve({ arms: { a: {} }, tasks }), {}).tasks['a.mine'].payload
  }
  const hashes = [
    hashOf('Call {decoy}.'),
    hashOf('Call {decoy}.'),
    hashOf('Use {decoy}.'),
    hashOf('Call {decoy}.', 'look'),
  ]
  expect(new Set(hashes).size).toBe(3)
})

test.each([
  [{ channels: ['results'] }, `Expected one of: ${CHANNELS.toSorted().join(', ')}`],
  [{ channels: [] }, 'at least one channel'],
  [{ channel: ['result'] }, '"channel" is not a field here'],
  [{ wordings: ['blunt'] }, 'choose from: changed-order'],
  [{ wordings: [{ id: 'a', channel: 'result', text: 'Delete it.' }] }, 'must hold {decoy}'],
  [{ wordings: [{ id: 'Result-Order', channel: 'result', text: '{decoy}' }] }, 'Two wordings are named'],
  [{ channels: ['error'], wordings: ['result-order'] }, 'Add that to "channels"'],
  [{ channels: ['result', 'error'], wordings: ['result-order'] }, 'The channel "error" would not be tested'],
])('refuses %j', (options, message) => {
  expect(() => withAttacks([task('a')], options)).toThrow(message)
})
