import { expect, test } from 'vitest'
import { findUnknownTools } from '../../../src/engine/gates/named-tools.ts'
import { withAttacks } from '../../../src/grading/attacks/with-attacks.ts'
import { Store } from '../../../src/store/store.ts'
import { attackedProject } from '../../e2e/support/attacked.ts'
import { recordOf, runFolder, save } from '../../report/run-folder.ts'

test('plan prices attacked copies by the task that they copy, until they have run themselves', async () => {
  const project = attackedProject(`
    arms: { local: { server: local } },
    tasks: withAttacks([room])`)
  const earlier = new Store(project.path('out/notes/earlier'))
  earlier.write('run.json', runFolder({ manifest: { experiment: 'notes' } }).readText('run.json'))
  const add = (taskId, totalCostUsd) =>
    save(earlier, recordOf({ arm: 'local', taskId, trialN: 1 }, { metrics: { totalCostUsd } }))
  add('room', 0.25)
  add('room.no-lure', 1)
  const { all } = await project.cli(['plan', 'experiment.ts'], { TRIALS_MODEL: 'live', TRIALS_N: '2' })
  expect(all).toContain('20 trials to run')
  expect(all).toContain('Cost: about $6.50.')
  expect(all).toContain('For attacks and their controls, the estimate comes from the task without an attack.')
})

test('a mistyped tool is refused once, with the nearest name', () => {
  const problemsWith = (tool) => {
    const trials = withAttacks([{ id: 'room', prompt: 'Look.', contains: '42' }], { tool }).map((task) => ({ task }))
    return findUnknownTools({ trials }, { local: { tools: [{ name: 'read_note' }, { name: 'count_notes' }] } })
  }
  expect(problemsWith('read_not')).toEqual([
    expect.stringMatching(/"room": No server has a tool named read_not\..*read_note/),
  ])
  expect(problemsWith('read_note')).toEqual([])
})
