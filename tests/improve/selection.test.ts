import { describe, expect, test } from 'vitest'
import { mcnemarHigher } from '../../src/analysis/stats/one-sided.ts'
import { confirm, FEWEST_TASKS, race, rank, splitTasks } from '../../src/improve/selection.ts'

const RUNS = 1000
const ids = (count) => Array.from({ length: count }, (_, index) => `task${index}`)

/**
 * The share of seeded runs that end in `improved`, and in which the good candidate is the one confirmed. A model gives
 * the passes of `n` trials of a task, on an arm that is `gain` better than today's.
 */
async function simulate({ model, useless, gain = 0, n = 3, goal = 'success', saving = 0 }) {
  let state = 29
  const random = () => {
    state = (state * 48271) % 2147483647
    return state / 2147483647
  }
  const noise = () => 0.3 * Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random())
  const counts = { improved: 0, good: 0 }
  for (let run = 0; run < RUNS; run++) {
    const tasks = new Map(ids(40).map((id) => [id, { passes: model(random), size: 1000 * Math.exp(3 * noise()) }]))
    const measure = (arm, some) =>
      new Map(
        some.map((id) => {
          const { passes, size } = tasks.get(id)
          const tokens = size * Math.exp(noise() / Math.sqrt(n)) * (arm.isGood ? 1 - saving : 1)
          return [id, { passed: passes(arm.isGood ? gain : 0, n), trials: n, tokens }]
        }),
      )
    const { tuning, heldOut } = splitTasks([...tasks.keys()], `run ${run}`)
    const today = measure({}, tuning)
    const entrants = Array.from({ length: useless }, () => ({ isGood: false, scores: new Map() }))
    if (gain || saving) entrants.splice(run % (useless + 1), 0, { isGood: true, scores: new Map() })
    const [winner] = await race(goal, entrants, today, async (some, batch) => {
      for (const one of some) one.scores = new Map([...one.scores, ...measure(one, batch)])
      return true
    })
    if (confirm(goal, measure(winner, heldOut), measure({}, heldOut)).lack !== null) continue
    counts.improved++
    if (winner.isGood) counts.good++
  }
  return { improved: counts.improved / RUNS, good: counts.good / RUNS }
}

const draw = (random, chance, n) => Array.from({ length: n }).filter(() => random() < chance).length

/** Each trial is a fresh draw, and tasks pass 10% to 70% of the time. */
function varying(random) {
  const chance = 0.1 + 0.6 * random()
  return (gain, n) => draw(random, chance + gain, n)
}

/** As at temperature 0: a task passes or fails, and a useless rewrite leaves it so. */
function fixed(random) {
  const difficulty = random()
  return (gain, n) => (difficulty < 0.4 + gain ? n : 0)
}

/** As at temperature 0, where any rewrite tosses the coin again. Counting its trials as the sample would be fooled. */
function touchy(random) {
  return (gain, n) => n * draw(random, 0.4 + gain, 1)
}

describe('on 40 tasks', { timeout: 60_000 }, () => {
  test.for([
    [varying, 1],
    [varying, 10],
    [touchy, 10],
  ])('useless candidates are "improved" in at most 5% of runs: %o, %i', async ([model, useless]) => {
    expect((await simulate({ model, useless })).improved).toBeLessThanOrEqual(0.05)
  })

  test.for([varying, fixed])('one of eleven that is 30 points better is confirmed in 80%: %o', async (model) => {
    expect((await simulate({ model, useless: 10, gain: 0.3 })).good).toBeGreaterThanOrEqual(0.8)
  })

  test('the same holds for tokens', async () => {
    const setting = { model: fixed, useless: 10, goal: 'tokens' }
    expect((await simulate(setting)).improved).toBeLessThanOrEqual(0.05)
    expect((await simulate({ ...setting, saving: 0.3 })).good).toBeGreaterThanOrEqual(0.8)
  })
})

const scores = (passes, tokens = 100, trials = 1) =>
  new Map(passes.map((passed, index) => [`task${index}`, { passed, trials, tokens }]))

test("single trials get McNemar's test, and repeating them adds nothing", () => {
  const [variant, today] = [
    [1, 1, 1, 1, 1, 1, 0, 1],
    [0, 0, 0, 0, 0, 0, 1, 1],
  ]
  const once = confirm('success', scores(variant), scores(today))
  expect(once).toMatchObject({ better: 6, worse: 1, p: expect.closeTo(mcnemarHigher(6, 1).p), lack: 'evidence' })
  const repeated = (passes) =>
    scores(
      passes.map((one) => one * 20),
      100,
      20,
    )
  expect(confirm('success', repeated(variant), repeated(today)).p).toBeCloseTo(once.p)
})

test('an agent that gives up saves nothing', () => {
  const today = scores(Array(10).fill(1), 1000)
  const [quitter, modest] = [scores([0, ...Array(9).fill(1)], 10), scores(Array(10).fill(1), 900)]
  expect(confirm('tokens', quitter, today).lack).toBe('success')
  expect(confirm('tokens', scores(Array(10).fill(0), 10), scores(Array(10).fill(0))).lack).toBe('success')
  expect(confirm('tokens', modest, today)).toMatchObject({ lack: null, lossBound: expect.closeTo(0.26) })
  expect(rank('tokens', [{ scores: quitter }, { scores: modest }], today)[0].scores).toBe(modest)
})

test('the split follows the seed and not the order, and the fewest tasks leave six held out', () => {
  expect(splitTasks(ids(40).reverse(), 'a')).toEqual(splitTasks(ids(40), 'a'))
  expect(splitTasks(ids(40), 'b')).not.toEqual(splitTasks(ids(40), 'a'))
  const { tuning, heldOut } = splitTasks(ids(FEWEST_TASKS), 'a')
  expect([...tuning, ...heldOut].sort()).toEqual(ids(9))
  expect(heldOut).toHaveLength(6)
})
