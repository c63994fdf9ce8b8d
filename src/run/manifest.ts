import { DEFAULT_MARGIN } from '../definition/experiment.ts'
import { hashDefinition } from '../definition/hashes.ts'
import { VERSION } from '../process/package.ts'
import type { Manifest } from '../store/manifest.ts'
import { MACHINE } from '../store/owner.ts'
import { FORMAT_VERSION } from '../store/record.ts'
import { selectTasks } from './matrix.ts'
import type { Plan } from './plan.ts'

/** The manifest of a run that this job alone has worked on. */
export function describeRun({ experiment, source, root, settings, arms, trials }: Plan, job: string): Manifest {
  const { model, script, toolSearch, seed, n, timeoutS, budgetUsd, choices, concurrency } = settings
  return {
    formatVersion: FORMAT_VERSION,
    experiment: experiment.name,
    runName: settings.run,
    definition: source,
    settings: {
      model,
      script,
      toolSearch,
      seed,
      n,
      timeoutS,
      budgetUsd,
      choices,
      tasks: selectTasks(experiment, settings).map(({ id }) => id),
    },
    arms: arms.map(({ name, server, model, toolSearch }) => ({
      name,
      transport: server?.transport ?? null,
      model,
      toolSearch,
      delayMs: (server?.transport === 'http' && server.delayMs) || 0,
    })),
    tasks: experiment.tasks.map(({ id, tier, applicableArms, attack, controlFor }) => ({
      id,
      tier,
      arms: applicableArms ?? Object.keys(experiment.arms),
      attack: attack !== undefined,
      controlFor: controlFor ?? null,
    })),
    cells: joinCells(trials.map(({ arm, task, trialN }) => ({ arm: arm.name, task: task.id, trials: [trialN] }))),
    jobs: [{ id: job, startedAt: new Date().toISOString(), machine: MACHINE, concurrency }],
    exploratory: false,
    notes: [],
    secrets: [],
    margin: experiment.margin ?? DEFAULT_MARGIN,
    expect: experiment.expect ?? {},
    versions: {
      'vitest-trials': VERSION,
      node: process.versions.node,
      platform: `${process.platform}-${process.arch}`,
    },
    hashes: hashDefinition({ experiment, root }),
  }
}

export function joinCells(cells: Manifest['cells']): Manifest['cells'] {
  const joined = new Map<string, { arm: string; task: string; trials: Set<number> }>()
  for (const { arm, task, trials } of cells) {
    const cell = joined.get(`${task} ${arm}`) ?? { arm, task, trials: new Set() }
    for (const trialN of trials) cell.trials.add(trialN)
    joined.set(`${task} ${arm}`, cell)
  }
  return [...joined]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, cell]) => ({ ...cell, trials: [...cell.trials].sort((a, b) => a - b) }))
}

export function countTrials({ cells }: Manifest): number {
  return cells.reduce((sum, { trials }) => sum + trials.length, 0)
}

/** One manifest for the work of two jobs that do not conflict. */
export function joinManifests(earlier: Manifest, later: Manifest): Manifest {
  const union = <T>(first: T[], second: T[], key: (item: T) => string): T[] => [
    ...new Map([...first, ...second].map((item) => [key(item), item])).values(),
  ]
  return {
    ...later,
    settings: {
      ...later.settings,
      n: Math.max(earlier.settings.n, later.settings.n),
      tasks: [...new Set([...earlier.settings.tasks, ...later.settings.tasks])],
    },
    arms: union(earlier.arms, later.arms, ({ name }) => name),
    tasks: union(earlier.tasks, later.tasks, ({ id }) => id),
    cells: joinCells([...earlier.cells, ...later.cells]),
    jobs: union(earlier.jobs, later.jobs, ({ id }) => id),
    exploratory: earlier.exploratory || later.exploratory,
    notes: [...new Set([...earlier.notes, ...later.notes])],
    secrets: [...new Set([...earlier.secrets, ...later.secrets])],
    versions: { ...earlier.versions, ...later.versions },
    hashes: {
      arms: { ...earlier.hashes.arms, ...later.hashes.arms },
      prompts: { ...earlier.hashes.prompts, ...later.hashes.prompts },
      graders: { ...earlier.hashes.graders, ...later.hashes.graders },
    },
  }
}
