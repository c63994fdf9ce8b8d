import { greatest, group, groups } from 'd3-array'
import { DEFAULT_MARGIN } from '../../core/expectations.ts'
import { SCRIPTED } from '../../core/script.ts'
import type { Manifest } from '../manifest.ts'
import { changesJudgement } from '../manifest.ts'
import type { StoredTrial } from './stored-trial.ts'

export interface StoredArm {
  name: string
  /** False for a baseline. */
  underTest: boolean
  hasServer: boolean
  /** The programs of its shell, if it has one. */
  commands?: string[]
  /** Null with no server, and where no run.json says. */
  transport: Manifest['arms'][number]['transport']
  servers: NonNullable<Manifest['arms'][number]['servers']>
  delayMs: number
}

/** What a run set out to do. */
export interface StoredPlan
  extends Pick<
    Manifest,
    'experiment' | 'runName' | 'tasks' | 'cells' | 'margin' | 'expect' | 'exploratory' | 'sharedState'
  > {
  scripted: boolean
  arms: StoredArm[]
}

export function planOf(manifest: Manifest): StoredPlan {
  const { experiment, runName, tasks, cells, margin, expect, exploratory, sharedState } = manifest
  return {
    sharedState,
    experiment,
    runName,
    tasks,
    cells,
    margin,
    expect,
    exploratory: exploratory || manifest.amendments.some(changesJudgement),
    scripted: manifest.settings.model === SCRIPTED,
    arms: manifest.arms.map(({ name, underTest, transport, servers = [], delayMs, commands }) => ({
      commands,
      servers,
      name,
      underTest,
      hasServer: transport !== null,
      transport,
      delayMs,
    })),
  }
}

/** For a folder without run.json: the plan that most of its records suggest. */
export function inferPlan(records: StoredTrial[]): StoredPlan {
  const experiment = commonest(records.map((trial) => trial.experiment))
  const ours = records.filter((trial) => trial.experiment === experiment)
  const scripted = ours.filter(({ model }) => model === SCRIPTED).length > ours.length / 2
  const trials = ours.filter(({ model }) => (model === SCRIPTED) === scripted)
  const underTest = (arm: string): boolean => arm !== 'baseline'
  const byTask = groups(trials, ({ taskId }) => taskId).sort(([x], [y]) => (x < y ? -1 : 1))
  return {
    experiment,
    runName: commonest(trials.map(({ runName }) => runName)),
    scripted,
    arms: [...new Set(trials.map(({ arm }) => arm))].map((name) => ({
      name,
      underTest: underTest(name),
      hasServer: underTest(name),
      transport: null,
      servers: [],
      delayMs: 0,
    })),
    tasks: byTask.map(([id, ofTask]) => ({
      id,
      tier: ofTask[0]?.tier ?? 0,
      arms: [...new Set(ofTask.map(({ arm }) => arm))],
      attack: ofTask.some(({ compliance }) => compliance !== null),
      controlFor: null,
    })),
    // A trial that one server arm has and another lacks was most likely planned for both.
    cells: byTask.flatMap(([task, ofTask]) =>
      [...group(ofTask, ({ arm }) => arm).keys()].map((arm) => ({
        arm,
        task,
        trials: ofTask.filter((trial) => underTest(trial.arm) === underTest(arm)).map(({ trialN }) => trialN),
      })),
    ),
    margin: DEFAULT_MARGIN,
    expect: {},
    exploratory: false,
    sharedState: [],
  }
}

function commonest(names: string[]): string {
  const same = groups(names, (name) => name)
  return greatest(same, ([, { length }]) => length)?.[0] ?? ''
}

/** Why a record is not of this run, if it is not. */
export function whyForeign(trial: StoredTrial, plan: StoredPlan): string | null {
  if (trial.experiment !== plan.experiment) return `It is from another experiment, "${trial.experiment}".`
  if ((trial.model === SCRIPTED) !== plan.scripted) {
    return plan.scripted ? 'It is from a live run, and this run is scripted.' : 'It is scripted, and this run is live.'
  }
  if (!plan.arms.some(({ name }) => name === trial.arm)) return `This run has no arm "${trial.arm}".`
  if (!plan.tasks.some(({ id }) => id === trial.taskId)) return `This run has no task "${trial.taskId}".`
  return null
}
