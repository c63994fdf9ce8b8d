import { range } from 'd3-array'
import { trialOf } from '../../src/store/read/stored-trial.ts'
import { recordSchema } from '../../src/store/record.ts'
import { recordOf } from '../report/run-folder.ts'

const TEMPLATE = trialOf(recordSchema.parse(recordOf({ arm: 'old', taskId: 'task', trialN: 1 })))

/** Seeded draws from 0 to 1, quick enough for millions: Park and Miller's generator. */
export function uniformFrom(seed) {
  let state = seed
  return () => {
    state = (state * 48_271) % 2_147_483_647
    return state / 2_147_483_647
  }
}

const normal = (uniform) => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform())

/** Each draws how a task's amounts vary, and gives a function that draws one. */
export const SHAPES = {
  skewed: (uniform) => {
    const spread = 0.05 + 0.45 * uniform()
    return () => Math.exp(spread * normal(uniform))
  },
  'two-humped': (uniform) => {
    const costly = 0.1 + 0.4 * uniform()
    return () => (uniform() < costly ? 4 : 1) * Math.exp(0.02 * normal(uniform))
  },
  discrete: (uniform) => {
    const another = 0.1 + 0.4 * uniform()
    return () => 3 + Number(uniform() < another) + Number(uniform() < another)
  },
}

/** Tasks of unlike size and difficulty. */
export function drawTasks(uniform, shape, count) {
  return range(count).map((index) => ({
    id: `task-${index}`,
    size: 1000 * 20 ** uniform(),
    passRate: [1, 0.9, 0.9, 0.7, 0.5][Math.floor(5 * uniform())],
    amount: SHAPES[shape](uniform),
  }))
}

/** One arm's cells. It is `ratio` times as costly as its tasks, and passes `loss` less often. */
export function drawCells(uniform, tasks, n, arm, { ratio = 1, loss = 0, seed = 'seed', job = 'job' } = {}) {
  return tasks.map(({ id, size, passRate, amount }) => {
    const trials = range(1, n + 1).map((trialN) => ({
      ...TEMPLATE,
      arm,
      taskId: id,
      trialN,
      job,
      seed: `${seed}-${trialN}`,
      passed: uniform() < passRate - loss,
      totalTokens: ratio * size * amount(),
      workMs: ratio * size * amount(),
      wallClockMs: ratio * size * amount(),
      mcpLatencyMs: ratio * size * amount(),
    }))
    return { arm, task: id, planned: new Set(range(1, n + 1)), trials, completed: trials, attempts: [] }
  })
}

/** A live run as it is after reading, with no folder behind it. */
export function runOf(cells, expect = {}) {
  const distinct = (field) => [...new Set(cells.map((cell) => cell[field]))]
  return {
    ...{ experiment: 'shop', runName: 'run', scripted: false, exploratory: false, margin: 1.05, expect, cells },
    ...{ manifest: null, repeats: [], gates: [], unreadable: [], sharedState: [], caveats: {} },
    arms: distinct('arm').map((name) => ({ name, underTest: true, transport: 'stdio', servers: [], delayMs: 0 })),
    tasks: distinct('task').map((id) => ({ id, tier: 1, attack: false, controlFor: null })),
  }
}
