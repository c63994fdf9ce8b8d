import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createRandom, trialSeed } from '../../../src/core/seed.ts'
import { planTrials } from '../../../src/engine/run/matrix.ts'
import { makeStage } from '../../../src/engine/run/plan.ts'
import { readSettings } from '../../../src/load/request.ts'
import { definition, task } from '../../load/definition.ts'

const plan = (env, experiment = definition()) =>
  planTrials(makeStage(experiment, { env }, { run: 'run', ...readSettings(experiment, env) }))
const name = ({ arm, task, trialN, seed }) => `${task.id} ${trialN} ${seed} ${arm.name}`

test('the seed follows the contract', () => {
  expect(trialSeed('github', 'full-n5-20260520', 'tier2_file_patch_pr', 1)).toBe('5f3f594e0ae39edf')
})

test('random values are those of the seed, in every release', () => {
  const random = createRandom('5f3f594e0ae39edf')
  expect([random.hex(8), random.int(1, 1000), random.pick(['a', 'b', 'c']), random.shuffle([1, 2, 3, 4])]).toEqual([
    'b9c32f51',
    849,
    'a',
    [3, 2, 4, 1],
  ])
})

test('blocks start in order, and each arm goes first about as often', () => {
  const trials = plan({ TRIALS_N: '300', TRIALS_TASKS: 'one' })
  expect(trials.map(({ trialN }) => trialN)).toEqual(trials.map((_, index) => Math.floor(index / 3) + 1))
  for (const arm of ['baseline', 'local', 'remote']) {
    expect(
      Math.abs(trials.filter((trial, index) => index % 3 === 0 && trial.arm.name === arm).length - 100),
    ).toBeLessThan(30)
  }
  expect(plan({ TRIALS_N: '300', TRIALS_TASKS: 'one' }).map(name)).toEqual(trials.map(name))
})

test('shards hold whole blocks, and together each trial once', () => {
  fc.assert(
    fc.property(fc.integer({ min: 4, max: 12 }), fc.integer({ min: 1, max: 8 }), (n, count) => {
      const shards = Array.from({ length: count }, (_, index) =>
        plan({ TRIALS_N: `${n}`, TRIALS_SHARD: `${index + 1}/${count}` }),
      )
      expect(shards.flat().map(name).sort()).toEqual(
        plan({ TRIALS_N: `${n}` })
          .map(name)
          .sort(),
      )
      expect(shards.flatMap((shard) => [...new Set(shard.map(({ seed }) => seed))])).toHaveLength(2 * n)
    }),
    { seed: 1, numRuns: 40 },
  )
})

test("an arm's own model counts in a live run only", () => {
  const experiment = definition({ arms: { a: { model: 'small' }, b: {} }, tasks: [task('one')] })
  const models = (env) =>
    plan({ TRIALS_N: '1', ...env }, experiment)
      .map(({ arm }) => arm.model)
      .sort()
  expect([models({}), models({ TRIALS_MODEL: 'large' })]).toEqual([
    ['scripted', 'scripted'],
    ['large', 'small'],
  ])
})

test('a task with no script, and a run that is too large, are refused', () => {
  expect(() => plan({}, definition({ tasks: [task('one', { script: undefined })] }))).toThrow(
    'there is no script and no calls in "one"',
  )
  expect(() => plan({ TRIALS_N: '20000' })).toThrow('at most 50000 trials')
})
