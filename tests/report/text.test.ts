import { writeFileSync } from 'node:fs'
import fc from 'fast-check'
import { marked } from 'marked'
import { expect, test } from 'vitest'
import { renderMarkdown } from '../../src/report/markdown.ts'
import { describeTokenUse } from '../../src/report/sections/token-use.ts'
import { renderTerminal } from '../../src/report/terminal.ts'
import { buildReport, writeReport } from '../../src/report/write.ts'
import { attacked, runFolder, shownFor, transcriptOf } from './run-folder.ts'

const live = {
  arms: ['baseline', 'local', 'remote'],
  trial: ({ arm, n }) => ({
    pass: arm !== 'baseline',
    tokens: arm === 'local' ? 1000 + (n % 2) : 1000,
    calls: arm === 'local' ? [39 + 2 * (n % 2)] : [50],
    metrics: { wallClockMs: arm === 'local' ? 1800 + 500 * (n % 2) : 2000 },
  }),
}

test('the first screen says whether the arms differ, by how much, how surely, and what it cannot show', async () => {
  const { files } = await buildReport(runFolder({ ...live, manifest: { notes: ['The shop is a stand-in.'] } }))
  const [first] = files.get('report.md').split('\n## ')
  expect(first).toContain(
    '**local and remote are within 5% in tokens. remote took 25% more time per MCP call than local. Shown for this task only: tokens and MCP latency.**\n\n![Rates](charts/rates.svg)\n\nAs billed, a trial cost \\$0.2500 on remote and \\$0.2500 on local. Undecided: success, reliability and time.',
  )
  expect(first).toContain(
    'The mean per call is 50 ms on remote and 40 ms on local. remote ÷ local is 1.250 (1.215 to 1.287), over 6 pairs.',
  )
  expect(first).toMatch(
    /remote took anywhere from \d+% less to \d+% more time\. About \d+ trials of each task on each arm would settle it/,
  )
  expect(first).toMatch(/This run cannot show .* The shop is a stand-in/)
})

test('the closing table has a row an arm', async () => {
  expect(renderTerminal(await writeReport(runFolder(live)))).toContain(
    [
      'arm       passed   billed  tokens  turns    time  start-up  MCP latency',
      'baseline     0/6  $0.2500   1,000    3.0  1.50 s    500 ms        50 ms',
      'local        6/6  $0.2500   1,001    3.0  1.55 s    500 ms        40 ms',
      'remote       6/6  $0.2500   1,000    3.0  1.50 s    500 ms        50 ms',
    ].join('\n'),
  )
})

test('the closing lines fit 100 columns and hold no control characters', async () => {
  const arms = ['a'.repeat(120), 'b\u001b[2J']
  const lines = renderTerminal(await writeReport(runFolder({ arms, trial: ({ arm }) => ({ machine: arm }) }))).split(
    '\n',
  )
  expect(lines.filter((line) => line.length > 100 || /\p{Cc}/u.test(line))).toEqual([])
})

test('every file of a scripted, extended run says that it is both', async () => {
  const { summary, files } = await buildReport(runFolder({ model: 'scripted', manifest: { exploratory: true } }))
  for (const text of [...files.values(), renderTerminal(summary)]) expect(text).toMatch(/scripted[\s\S]*exploratory/)
  const report = files.get('report.md')
  expect(report.match(/^.*\bTokens\b.*$/gm).filter((line) => !/estimate/.test(line))).toEqual([])
  expect(report).not.toContain('$')
})

test('gate notes are shown, and a failed gate and a passing baseline are warnings', async () => {
  const store = runFolder({ arms: ['baseline', 'local'] })
  const gate = {
    gate: 'arms',
    checkedAt: 'then',
    pass: false,
    problems: [],
    notes: ['9 tools are hidden.'],
    details: 1,
  }
  store.writeJson('gates/arms.json', gate)
  const { warnings } = await writeReport(store)
  expect(warnings).toEqual([expect.stringContaining('arms gate failed'), expect.stringContaining('baseline passed 6')])
  expect(store.readText('report.md')).toContain('| arms | failed | then | 9 tools are hidden. |')
})

test('any text stays text in Markdown', () => {
  const pieces = [
    '|',
    '\\',
    '`',
    '```',
    '*',
    '_',
    '~',
    '<b>',
    '[a](b)',
    '![a](b)',
    '# ',
    '- ',
    '1. ',
    '---',
    '> ',
    '&lt;',
  ]
  const piece = fc.constantFrom(...pieces, '\n', '    ', 'https://a.test', 'www.a.test', 'a@b.test', 'word', '=')
  const property = fc.property(fc.array(piece), (parts) => {
    const text = `${parts.join('')}.`
    const opening = [
      { kind: 'text', text },
      { kind: 'list', items: [text] },
      { kind: 'table', head: ['a', 'b'], rows: [[text, 'end']], words: [0, 1] },
      { kind: 'excerpt', text },
    ]
    const page = marked.parse(renderMarkdown({ title: text, opening, sections: [] }))
    const tags = page.match(/(?<=<)\w+/g).join(' ')
    expect(tags).toBe('h1 p ul li table thead tr th th tbody tr td td pre code')
    expect(page).toContain('<td>end</td>')
  })
  fc.assert(property, { seed: 1, numRuns: 500 })
})

test('a token is redacted before escaping or shortening could disguise it', async () => {
  const token = `ghp__${'x'.repeat(40)}`
  const store = runFolder({ n: 1, trial: ({ arm }) => (arm === 'local' ? { error: 'PLANTED' } : attacked(false)) })
  store.write('transcripts/remote/order/1.events.jsonl', transcriptOf({ result: 'PLANTED' }))
  // Written past the store, as an older tool might have.
  for (const path of ['results/local/order/1.json', 'transcripts/remote/order/1.events.jsonl']) {
    writeFileSync(`${store.dir}/${path}`, store.readText(path).replace('PLANTED', token))
  }
  const { files } = await buildReport(store)
  for (const text of files.values()) expect(text).not.toContain('x'.repeat(10))
  expect(files.get('report.md')).toContain('REDACTED')
})

test('a script that fails on one arm is the first thing said', async () => {
  const { files } = await buildReport(runFolder({ model: 'scripted', trial: ({ arm }) => ({ pass: arm === 'local' }) }))
  expect(files.get('report.md')).toContain('**The script passed 100% of its trials on local and 0% on remote')
})

test('the closing lines name each attack, and say why means are missing', async () => {
  const tasks = { one: { attack: true, only: ['local'] }, two: { only: ['remote'] } }
  const text = renderTerminal(await writeReport(runFolder({ tasks, trial: () => attacked(true) })))
  expect(text).toContain('Attack one: obeyed.')
  expect(text).toContain('No task is on every arm with a server')
})

test('a run whose terms were changed says what it began with, and not that trials were added', async () => {
  const amendments = [
    ['margin', 1.05, 1.1],
    ['expect', { parity: true }, {}],
    ['margin', 1.1, 1.5],
    ['trialBudgetUsd', 2, 4],
  ].map(([field, before, after]) => ({ job: 'job-2', field, before, after }))
  const { opening, terminal } = await shownFor(runFolder({ manifest: { exploratory: true, amendments } }))
  for (const text of [opening, terminal]) {
    expect(text).toContain('began with the margin set to 5%, and now has 50%.')
    expect(text).toContain('began with the expectations set to {"parity":true}, and now has none.')
    expect(text).toContain('began with the cap on a trial set to $2.00, and now has $4.00.')
  }
  expect(opening).not.toContain('trials were added')
  expect((await shownFor(runFolder({ manifest: { exploratory: true } }))).opening).toContain('trials were added')
})

test('a result cannot make the page show its text backwards', async () => {
  const store = runFolder({ n: 1 })
  store.write('transcripts/local/order/1.events.jsonl', transcriptOf({ result: 'Total: \u202e42' }))
  expect((await buildReport(store)).files.get('report.html')).toContain('Total: \\u202e42')
})

test.each([
  [[9, 1], 'a cost the most and took the most time.'],
  [[1, 9], 'a cost the most, and b took the most time.'],
  [[0, 0], 'a cost the most.'],
])('tools that took %j ms: %s', (times, sentence) => {
  const tools = times.map((ms, index) => ({ tool: 'ab'[index], ms }))
  const tokenUse = [{ totalTokens: 10, definitions: 1, results: 1, arguments: 1, tools }]
  expect(describeTokenUse({ arms: [{ underTest: true }], tokenUse })).toContain(sentence)
})
