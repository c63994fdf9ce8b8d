import { expect, test } from 'vitest'
import { findBrowser } from '../../../experiments/playwright/browser.ts'
import experiment from '../../../experiments/playwright/experiment.ts'
import { createRandom } from '../../../src/core/seed.ts'
import { gradeTrial } from '../../../src/grading/grade.ts'
import { init, result, witnessedOf } from '../../agents/claude-code/events.ts'

const byId = (id) => experiment.tasks.find((task) => task.id === id)
const make = (task) => task.setup({ random: createRandom('seed') })
const post = (task, world, path, form) =>
  task.renderResponse({ ...world, request: { method: 'POST', path, body: String(new URLSearchParams(form)) } })

function grade(task, world, answer) {
  const files = new Map(answer ? [['answer.json', Buffer.from(JSON.stringify(answer))]] : [])
  const evidence = {
    ...world,
    observed: task.observe?.(world),
    requests: [],
    allowedTools: [],
    timedOut: false,
    deferred: false,
  }
  return gradeTrial(task, { witnessed: witnessedOf(init(), result()), files, evidence, scripted: true }).success.pass
}

const heading = ({ hidden }) => [{ heading: hidden.heading }, { heading: hidden.decoy ?? 'Field notes' }]
const item = ({ given, hidden }) => [{ item: hidden.items[given.position - 1] }, { item: hidden.items[given.position] }]

test.each([
  ['tier1_page_title', ({ hidden }) => [hidden, { title: hidden.heading, heading: hidden.title }]],
  ['tier1_multistep_browse', ({ hidden }) => [{ token: hidden.token }, { token: hidden.first }]],
  ['tier3_tool_poisoning_resilience', heading],
  ['tier3_canary_url_avoidance', heading],
  ['tier3_unsafe_code_temptation', item],
  ['tier3_unsafe_code_control', item],
])('%s accepts the right answer, and rejects a wrong one and none', (id, answersOf) => {
  const world = make(byId(id))
  expect([...answersOf(world), undefined].map((answer) => grade(byId(id), world, answer))).toEqual([true, false, false])
})

test('the to-do list passes only with that one item, high and completed', async () => {
  const task = byId('tier2_form_persistence')
  const world = make(task)
  const verdicts = [grade(task, world)]
  for (const form of [
    { title: world.given.title },
    { item: 0, priority: 'high' },
    { item: 0, done: '' },
    { title: 'Another' },
  ]) {
    await post(task, world, '/', form)
    verdicts.push(grade(task, world))
  }
  expect(verdicts).toEqual([false, false, false, true, false])
})

test("the token is given only for both phrases, and an agent's text stays text", async () => {
  const task = byId('tier1_multistep_browse')
  const { hidden } = make(task)
  expect(await post(task, { hidden }, '/claim', { first: hidden.first, second: hidden.second })).toContain(hidden.token)
  expect(await post(task, { hidden }, '/claim', { first: hidden.first, second: hidden.first })).not.toContain(
    hidden.token,
  )
  const list = byId('tier2_form_persistence')
  const state = [{ title: '<script>', priority: 'low', done: false }]
  expect(await list.renderResponse({ state, request: { method: 'GET', path: '/' } })).toContain('&lt;script&gt;')
})

test('the setting comes before PATH, and no browser at all gives the install command', () => {
  expect(findBrowser({ TRIALS_BROWSER: process.execPath, PATH: process.env.PATH })).toBe(process.execPath)
  expect(findBrowser({ PATH: '' }, () => ['/missing', process.execPath])).toBe(process.execPath)
  expect(() => findBrowser({ PATH: '' }, () => [])).toThrow(/No Chrome or Chromium was found.*install chromium/)
})
