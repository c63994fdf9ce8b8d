import { expect, test } from 'vitest'
import { compareTwoRuns } from '../../src/analysis/two-runs.ts'
import { drawCells, drawTasks, runOf, SHAPES, uniformFrom } from './simulated-run.ts'

const uniform = uniformFrom(1)
const tasks = drawTasks(uniform, Object.keys(SHAPES)[0], 1)

const runWith = (followsUp, ratio) => ({
  ...runOf(drawCells(uniform, tasks, 30, 'shop', { ratio })),
  manifest: {
    settings: { choices: {} },
    versions: {},
    cells: [],
    fingerprint: {},
    arms: [{ name: 'shop', followsUp }],
  },
})

test.each([
  [true, true],
  [false, false],
])("with followsUp %s after none, that the agent's own tools differ is said: %s", (followsUp, isSaid) => {
  const { regressions, arms } = compareTwoRuns(runWith(undefined, 1), runWith(followsUp, 3))
  const isOfTokens = ({ metric }) => metric === 'totalTokens'
  const texts = [regressions.find(isOfTokens).detail, arms[0].comparisons.find(isOfTokens).reason ?? '']
  expect(texts.map((text) => text.includes('Only the run after gave the model tools'))).toEqual([isSaid, isSaid])
})
