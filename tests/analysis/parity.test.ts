import { expect, test } from 'vitest'
import { renderTerminal } from '../../src/report/terminal.ts'
import { expectationsHold, writeReport } from '../../src/report/write.ts'
import { recordOf, runFolder, save } from '../report/run-folder.ts'

const scripted = (trial) => runFolder({ model: 'scripted', n: 3, manifest: { expect: { parity: true } }, trial })

function differing() {
  const store = scripted(({ arm, n }) => n > 1 && { modelInputHash: arm })
  for (const arm of ['local', 'remote']) {
    const tool = { at: 'tools.get_order', text: `${'Reads an order. '.repeat(20)}Served by ${arm}.` }
    store.writeJson(`transcripts/${arm}/order/2.input.json`, [{ at: 'system', text: 'same' }, tool])
  }
  return store
}

const repeat = (store, changes) =>
  save(store.within('repeats'), recordOf({ arm: 'local', taskId: 'order', trialN: 2, model: 'scripted' }, changes))

test('equal input is identical', async () => {
  const summary = await writeReport(scripted())
  expect(summary.parity).toMatchObject([{ task: 'order', a: 'local', b: 'remote', pairs: 3, identical: 3 }])
  expect(summary.expectations).toMatchObject([{ status: 'met' }])
  expect(renderTerminal(summary)).toContain('Parity: model input identical in 3 of 3 pairs.')
})

test('a description that differs by arm fails, with the first difference', async () => {
  const store = differing()
  repeat(store, { modelInputHash: 'local' })
  const summary = await writeReport(store)
  const firstDifference = {
    trialN: 2,
    at: 'tools.get_order',
    a: expect.stringMatching(/^….{50}Served by local\.$/),
    b: expect.stringMatching(/Served by remote\.$/),
  }
  expect(summary.parity).toMatchObject([{ pairs: 3, identical: 1, status: 'different', firstDifference }])
  expect(summary.expectations).toMatchObject([{ status: 'failed' }])
  expect(store.readText('report.md')).toMatch(/sent the model different input[\s\S]*Served by remote/)
})

test('a difference that a repeat on one arm shows too is noise, which does not prove parity', async () => {
  const store = differing()
  repeat(store, { modelInputHash: 'yet another' })
  const summary = await writeReport(store)
  expect(summary).toMatchObject({ n: 6, parity: [{ status: 'noise' }], expectations: [{ status: 'undecided' }] })
  expect(expectationsHold(summary)).toBe(false)
})

test('a repeat that ended in error is no sign of noise', async () => {
  const store = differing()
  repeat(store, { error: 'setup threw', modelInputHash: 'cut short' })
  expect((await writeReport(store)).parity).toMatchObject([{ status: 'different' }])
})

test('a difference still counts when the stored input is gone', async () => {
  const store = differing()
  store.remove('transcripts')
  expect((await writeReport(store)).parity).toMatchObject([{ status: 'different', firstDifference: { at: null } }])
})

test('unknown input is not identical input', async () => {
  const summary = await writeReport(scripted(() => ({ modelInputHash: null })))
  expect(summary.parity).toMatchObject([{ pairs: 0, identical: 0, unchecked: 3, status: 'not checked' }])
  expect(expectationsHold(summary)).toBe(false)
})
