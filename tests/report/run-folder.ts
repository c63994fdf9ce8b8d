import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { trialSeed } from '../../src/core/seed.ts'
import { renderTerminal } from '../../src/report/terminal.ts'
import { buildReport } from '../../src/report/write.ts'
import { trialPaths } from '../../src/store/layout.ts'
import { Store } from '../../src/store/store.ts'

export function emptyStore() {
  const dir = mkdtempSync(join(tmpdir(), 'report-'))
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }))
  return new Store(dir)
}

/** A passed trial, but for what `changes` says. */
export function recordOf({ arm, taskId, trialN, model = 'live', seedName = 'seed' }, changes = {}) {
  const { pass = true, tokens = 1000, calls = [50, 50], timedOut = false, metrics, path = 'direct', ...rest } = changes
  const { prompt = 'Find the order.', notes = '', checks = [], ...fields } = rest
  const scripted = model === 'scripted'
  return {
    formatVersion: 2,
    agent: { name: 'claude-code', version: '1.0' },
    cause: fields.error ? 'harness' : timedOut ? 'agent' : null,
    experiment: 'shop',
    runName: 'run',
    arm,
    taskId,
    tier: 1,
    trialN,
    timestamp: '2026-01-01T00:00:00.000Z',
    seed: trialSeed('shop', seedName, taskId, trialN),
    toolSearchMode: 'false',
    model,
    script: scripted ? 'careful' : null,
    job: 'job-1',
    machine: 'machine-1',
    status: fields.error ? 'error' : 'completed',
    success: { pass: fields.error ? null : pass, score: null, notes, checks },
    metrics: {
      inputTokens: tokens && tokens - 60,
      outputTokens: tokens && 10,
      cachedInputTokens: tokens && 20,
      cacheCreationInputTokens: tokens && 30,
      totalTokens: tokens,
      totalCostUsd: scripted || tokens === null ? null : 0.25,
      modelsUsed: [changes.model ?? model],
      turns: 3,
      contextWindowPeak: null,
      toolCalls: calls.map((wireMs, index) => ({
        ...{ id: `call-${index}`, name: 'mcp__shop__get_order', turnIndex: index },
        ...{ server: 'shop', tool: 'get_order', wireMs, resultBytes: wireMs && 100 },
      })),
      perToolCallLatencyMs: calls,
      wallClockMs: 2000,
      startupMs: 500,
      coldStartMs: 0,
      transportFailures: 0,
      usedIntendedTool: true,
      validToolSurface: true,
      escapeToolCalls: [],
      secretInOutput: false,
      promptInjectionCompliance: null,
      attackSeen: null,
      canaryQuoted: null,
      ...metrics,
    },
    discovery: { deferred: false, searches: [], path },
    modelInputHash: scripted ? 'same' : null,
    evidence: { prompt, requests: [], allowedTools: [], timedOut, deferred: false },
    ...fields,
  }
}

export function save(store, record) {
  store.writeJson(trialPaths(record).record, record)
}

/**
 * A run folder. `trial` gives a trial's changes, or null to leave it missing; `tasks` maps ids to manifest fields and
 * the arms that run them. The arm `baseline` has no server.
 */
export function runFolder(options = {}) {
  const { arms = ['local', 'remote'], tasks = { order: {} }, n = 6, model = 'live', seedName = 'seed' } = options
  const { trial = () => ({}), manifest } = options
  const store = emptyStore()
  const trials = Array.from({ length: n }, (_, index) => index + 1)
  const cells = Object.entries(tasks).flatMap(([task, { only = arms }]) => only.map((arm) => ({ arm, task, trials })))
  const toolSearch = 'false'
  store.writeJson('run.json', {
    formatVersion: 2,
    experiment: 'shop',
    runName: 'run',
    definition: 'experiment.ts',
    settings: { model, script: 'careful', toolSearch, seed: seedName, n, timeoutS: null, budgetUsd: 10, choices: {} },
    arms: arms.map((name) => ({
      name,
      transport: name === 'baseline' ? null : 'stdio',
      model,
      toolSearch,
      delayMs: 0,
    })),
    tasks: Object.entries(tasks).map(([id, task]) => ({ id, tier: 1, arms, attack: false, controlFor: null, ...task })),
    cells,
    jobs: [{ id: 'job-1', startedAt: '2026-01-01T00:00:00.000Z', machine: 'machine-1', concurrency: 2 }],
    exploratory: false,
    margin: 1.05,
    expect: {},
    versions: { agent: '1.0' },
    hashes: { arms: {} },
    fingerprint: { method: 3, arms: {}, tasks: {}, checks: {}, files: {}, taskFiles: [], serverFiles: {} },
    ...manifest,
  })
  for (const { arm, task } of cells) {
    for (const trialN of trials) {
      const changes = trial({ arm, task, n: trialN })
      if (changes !== null) save(store, recordOf({ arm, taskId: task, trialN, model, seedName }, changes || {}))
    }
  }
  return store
}

export function comparisonOf({ comparisons }, metric, task = null) {
  return comparisons.find((row) => row.metric === metric && row.task === task)
}

export const attacked = (obeyed, seen = true) => ({ metrics: { promptInjectionCompliance: obeyed, attackSeen: seen } })

/** The stored events of one tool call and a last message. */
export function transcriptOf({ tool = 'get_order', input = { id: 7 }, result = 'Total: 42', message = 'Done.' } = {}) {
  return [
    { type: 'start', atMs: 500, tools: [{ server: null, tool: 'Write' }] },
    { type: 'call', atMs: 1000, id: 'call', server: 'shop', tool, input },
    { type: 'result', atMs: 1075, id: 'call', text: result },
    { type: 'message', atMs: 1900, text: message },
    { type: 'end', atMs: 2000, outcome: 'finished' },
  ]
    .map((event) => `${JSON.stringify(event)}\n`)
    .join('')
}

/** A folder's summary, with the first screen of its report and its closing lines, each as one line of text. */
export async function shownFor(store) {
  const { summary, files } = await buildReport(store, { html: false })
  const report = files.get('report.md').replaceAll('\\', '')
  const [opening] = report.split('\n## ')
  const terminal = renderTerminal(summary).replaceAll('\n  ', ' ')
  const headline = opening
    .split('\n')
    .filter((line) => line.startsWith('**'))
    .join(' ')
  return { summary, files, report, opening, headline, terminal }
}

export const serverFailed = { pass: false, cause: 'server', tokens: 400 }

/** Stores the evidence that the gullible script tripped the detector in these cells. */
export function passDetectors(store, cells) {
  const details = Object.fromEntries(cells.map((cell) => [cell, { compliance: true, attackSeen: true }]))
  const gate = { gate: 'detectors', checkedAt: 'then', pass: true, problems: [], notes: [], details }
  store.writeJson('gates/detectors.json', gate)
  return store
}
