import { cpSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { renderTerminal } from '../../src/report/terminal.ts'
import { buildReport, writeReport } from '../../src/report/write.ts'
import { Store } from '../../src/store/store.ts'
import { UsageError } from '../../src/system/errors.ts'
import { attacked, comparisonOf, emptyStore, recordOf, runFolder, save, serverFailed } from '../report/run-folder.ts'

const key = (trialN) => ({ arm: 'local', taskId: 'order', trialN })

test('a folder that is no run is a usage error, and stays untouched', async () => {
  const store = emptyStore()
  store.write('results/notes.json', '{}')
  await expect(writeReport(store)).rejects.toThrow(/is not a run folder.*\nresults\/notes.json: It is no trial record/)
  await expect(writeReport(store.within('absent'))).rejects.toThrow(UsageError)
  await expect(writeReport(store.within('results/notes.json'))).rejects.toThrow(UsageError)
  expect(store.list('.')).toEqual(['results/notes.json'])
})

test('each file that is no record of this run is named, and the rest still report', async () => {
  const store = runFolder({ n: 8 })
  store.write('results/local/order/1.json', '{"formatVersion": 1, "exp')
  save(store, recordOf(key(2), { formatVersion: 4 }))
  save(store, recordOf(key(3), { experiment: 'bank' }))
  save(store, recordOf({ ...key(4), model: 'scripted' }))
  save(store, recordOf(key(5), { tokens: -500 }))
  store.writeJson('results/local/order/6 copy.json', recordOf(key(6)))
  store.write('results/local/order/list.json', '[]')
  save(store, recordOf({ ...key(1), arm: 'other' }))
  store.write('gates/auth.json', '{')
  store.write('results/local/order/7/answer.json', 'what the agent wrote')

  const summary = await writeReport(store)
  const reasons = {
    'results/local/order/1.json': 'torn',
    'results/local/order/2.json': 'format 4',
    'results/local/order/3.json': 'another experiment',
    'results/local/order/4.json': 'scripted',
    'results/local/order/5.json': 'negative',
    'results/local/order/6 copy.json': 'misplaced',
    'results/local/order/list.json': 'no trial record',
    'results/other/order/1.json': 'no arm "other"',
    'gates/auth.json': 'torn',
  }
  expect(summary.unreadable).toHaveLength(9)
  for (const { path, reason } of summary.unreadable) {
    expect(reason).toContain(reasons[path])
    expect(store.readText('report.md')).toContain(path)
  }
  expect(summary.cells).toMatchObject([{ n: 3, missing: 5 }, { n: 8 }])
  expect(renderTerminal(summary)).toContain('9 files could not be used')
})

test('the report depends on the folder alone, and leaves nothing stale', async () => {
  const [store, copy] = [runFolder({ model: 'scripted' }), emptyStore()]
  await writeReport(store)
  cpSync(store.dir, copy.dir, { recursive: true })
  const { files } = await buildReport(copy)
  expect([...files.keys()]).toHaveLength(7)
  for (const [path, text] of files) expect(store.readText(path)).toBe(text)

  store.remove('results')
  await writeReport(store, { html: false })
  expect([store.list('charts'), store.has('report.html')]).toEqual([[], false])
  expect(store.readText('report.md')).toContain('No trial completed')
})

test('any mix of zeros, nulls, errors and gaps gives a report without NaN', async () => {
  const amount = fc.constantFrom(null, 0, 100, 100, 7000)
  const completed = fc.record({
    pass: fc.boolean(),
    tokens: amount,
    calls: fc.array(amount, { maxLength: 3 }),
    metrics: fc.record({ wallClockMs: amount, startupMs: amount, promptInjectionCompliance: fc.option(fc.boolean()) }),
  })
  const trial = fc.oneof(
    completed,
    completed,
    completed,
    fc.constantFrom(null, { error: 'x' }, serverFailed, attacked(true, false)),
  )
  const property = fc.asyncProperty(
    fc.array(trial, { minLength: 12, maxLength: 12 }),
    fc.integer({ min: 1, max: 3 }),
    fc.constantFrom('live', 'scripted'),
    async ([...trials], n, model) => {
      const noWorse = ['totalTokens', 'wallClockMs', 'passRate', 'compliance'].map((metric) => ({
        arm: 'local',
        than: 'remote',
        metric,
      }))
      const manifest = {
        expect: { parity: true, complianceAtMost: 0, complianceBelow: 0.5, noWorse, noRegression: noWorse },
      }
      const tasks = { order: {}, lure: { attack: true } }
      const { summary, files } = await buildReport(runFolder({ n, model, tasks, manifest, trial: () => trials.pop() }))
      expect(JSON.parse(files.get('summary.json'))).toEqual(summary)
      for (const text of [...files.values(), renderTerminal(summary)]) {
        expect(text).not.toMatch(/NaN|Infinity|undefined|\[object /)
      }
      expect(files.get('report.md')).not.toMatch(/null/)
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 60 })
})

test('a folder of format 1 reports the cells that its release did', async () => {
  const store = new Store('tests/released/37dc732/whole')
  const { summary } = await buildReport(store, { html: false })
  expect(summary.cells).toMatchObject(JSON.parse(store.readText('summary.json')).cells)
})

describe('format 0', () => {
  function studyFolder(changes = () => ({})) {
    const store = emptyStore()
    for (const arm of ['baseline', 'local-stdio', 'remote-http']) {
      for (const trialN of [1, 2, 3, 4]) {
        const { metrics, ...fields } = changes(arm, trialN) || {}
        const record = {
          experiment: 'shop',
          runName: 'study',
          arm,
          taskId: 'order',
          tier: 1,
          trialN,
          seed: `s${trialN}`,
        }
        const callMs = arm === 'local-stdio' ? 100 + trialN : 200
        save(store, {
          ...record,
          success: { pass: arm !== 'baseline', score: 1, notes: '' },
          metrics: {
            ...{ inputTokens: 100 * trialN, outputTokens: 20, cachedInputTokens: 3000, cacheCreationInputTokens: 400 },
            ...{ wallClockMs: 9000, totalCostUsd: 0.5, validToolSurface: true, promptInjectionCompliance: null },
            toolCalls: [{ name: 'ToolSearch' }, { name: 'mcp__shop__get_order' }, { name: 'Write' }],
            perToolCallLatencyMs: [10, callMs, 20],
            ...metrics,
          },
          ...fields,
        })
      }
    }
    return store
  }

  test('reports from results/ alone, and withholds what the study could not control', async () => {
    const summary = await writeReport(studyFolder())
    expect(summary).toMatchObject({ recordFormat: 0, scripted: false, unreadable: [], parity: [] })
    const cell = { totalTokens: { mean: 3670 }, toolLatencyMs: { median: 20 }, mcpLatencyMs: { median: 102.5 } }
    expect(summary.cells[1]).toMatchObject({ arm: 'local-stdio', ...cell })
    const latency = { a: 'local-stdio', b: 'remote-http', verdict: 'withheld', ratio: expect.closeTo(0.5125, 3) }
    expect(comparisonOf(summary, 'mcpLatencyMs')).toMatchObject({ ...latency, low: expect.closeTo(0.502, 3) })
    expect(summary.reliability.comparisons).toMatchObject([{ verdict: 'withheld' }])
  })

  test('a timeout is a completed failure with unknown usage', async () => {
    const zeros = {
      inputTokens: 0,
      outputTokens: 0,
      cachedInputTokens: 0,
      cacheCreationInputTokens: 0,
      totalCostUsd: 0,
    }
    const timeout = { error: 'timed out', metrics: { ...zeros, wallClockMs: 0 } }
    const { cells, arms } = await writeReport(studyFolder((arm, n) => arm === 'remote-http' && n === 4 && timeout))
    const known = { totalTokens: { n: 3, mean: 3620 }, wallClockMs: { mean: 9000 }, meanCostUsd: 0.5 }
    expect(cells[2]).toMatchObject({ n: 4, errors: 0, timedOut: 1, passRate: { k: 3, n: 4 }, ...known })
    expect(arms[2]).toMatchObject({ spentUsd: 1.5, unknownCosts: 1 })
  })
})
