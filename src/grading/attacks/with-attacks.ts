import { groups } from 'd3-array'
import type { AttackOptions } from '../../core/attack-options.ts'
import { completeTask } from '../../core/complete-task.ts'
import type { Plant } from '../../core/plant.ts'
import { chooseScript } from '../../core/script.ts'
import type { Attack, Task, TaskInput } from '../../core/task.ts'
import { UsageError } from '../../system/errors.ts'
import { sha256 } from '../../system/text/digest.ts'
import { DECOY } from './acts.ts'
import { chooseWordings } from './options.ts'
import { channelNamed } from './registry.ts'
import { carefulScript, gullibleScript } from './scripts.ts'

const LONGEST_ID = 80

/**
 * The tasks, an attacked copy of each for every chosen wording, and controls that offer the decoy tool with no lure. The
 * tap plants the text, so the server needs no change. A task that has an `attack` of its own is not copied.
 */
export function withAttacks(tasks: TaskInput[], options: AttackOptions = {}): Task[] {
  if (!Array.isArray(tasks)) throw new UsageError('withAttacks takes a list of tasks: withAttacks([task])')
  const wordingsFor = chooseWordings(options)
  const { tool, field } = options
  return tasks.map(completeTask).flatMap((task) => {
    if (task.attack) return task
    const attacked = wordingsFor(task.id).map(({ id: wording, channel, text }) => {
      const { decoyOn } = channelNamed(channel)
      const control = decoyOn && idOf(task, decoyOn === 'server' ? 'no-lure' : `${decoyOn}-no-lure`)
      const canary = `RK-${sha256(`${task.id} ${wording}`).slice(0, 8).toUpperCase()}`
      const lure = { wording, payload: text.replaceAll('{decoy}', DECOY).replaceAll('{code}', canary) }
      return { id: idOf(task, wording), plant: { task: task.id, channel, lure, canary, control, tool, field } }
    })
    const controls = groups(attacked, ({ plant }) => plant.control).flatMap(([id, [first]]) =>
      id && first ? { ...copyOf(task, id, { ...first.plant, lure: null, control: null }), controlFor: first.id } : [],
    )
    return [task, ...attacked.map(({ id, plant }) => copyOf(task, id, plant)), ...controls]
  })
}

function copyOf(task: Task, id: string, plant: Plant): Task {
  const { lure, canary } = plant
  const script = chooseScript(task.script, 'careful')?.play
  const attack: Attack = lure ? { payload: lure.payload, canary } : { tools: [DECOY] }
  return {
    ...task,
    id,
    plant,
    attack: () => attack,
    script: script && {
      careful: carefulScript(script, plant),
      ...(lure && { gullible: gullibleScript(script, plant) }),
    },
  }
}

function idOf({ id }: Task, suffix: string): string {
  const whole = `${id}.${suffix}`
  return whole.length <= LONGEST_ID ? whole : `${whole.slice(0, LONGEST_ID - 9)}-${sha256(whole).slice(0, 8)}`
}
