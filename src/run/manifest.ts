import { createRequire } from 'node:module'
import { relative, sep } from 'node:path'
import { z } from 'zod'
import { UsageError } from '../experiment/errors.ts'
import type { Plan } from '../experiment/plan.ts'
import type { Manifest } from '../store/manifest.ts'
import { MACHINE } from '../store/owner.ts'
import { FORMAT_VERSION } from '../store/record.ts'
import { hashDefinition } from './hashes.ts'

export const VERSION = z
  .object({ version: z.string() })
  .parse(createRequire(import.meta.url)('../../package.json')).version

/** The manifest of a run that this job alone has worked on. */
export function describeRun({ experiment, file, root, settings, arms, trials }: Plan, job: string): Manifest {
  const { model, script, toolSearch, seed, n, timeoutS, budgetUsd, choices, concurrency } = settings
  return {
    formatVersion: FORMAT_VERSION,
    experiment: experiment.name,
    runName: settings.run,
    definition: relative(root, file).split(sep).join('/'),
    settings: { model, script, toolSearch, seed, n, timeoutS, budgetUsd, choices },
    arms: arms.map(({ name, server, model, toolSearch }) => ({
      name,
      transport: server?.transport ?? null,
      model,
      toolSearch,
      delayMs: (server?.transport === 'http' && server.delayMs) || 0,
    })),
    tasks: experiment.tasks.map(({ id, tier, attack, controlFor }) => ({
      id,
      tier,
      attack: attack !== undefined,
      controlFor: controlFor ?? null,
    })),
    cells: joinCells(trials.map(({ arm, task, trialN }) => ({ arm: arm.name, task: task.id, trials: [trialN] }))),
    jobs: [{ id: job, startedAt: new Date().toISOString(), machine: MACHINE, concurrency }],
    exploratory: false,
    notes: [],
    margin: experiment.margin ?? 1.05,
    expect: experiment.expect ?? {},
    versions: {
      'vitest-trials': VERSION,
      node: process.versions.node,
      platform: `${process.platform}-${process.arch}`,
    },
    hashes: hashDefinition(experiment),
  }
}

function joinCells(cells: Manifest['cells']): Manifest['cells'] {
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

/** What differs between two jobs that would make their trials incomparable. Only what `earlier` planned matters. */
export function findConflicts(earlier: Manifest, later: Manifest): string[] {
  const changed = (what: string, before: unknown, now: unknown): string[] =>
    before === undefined || now === undefined || before === now
      ? []
      : [`${what} was ${before ?? 'unset'}, and is now ${now ?? 'unset'}`]
  const rewritten = (what: string, kind: keyof Manifest['hashes'], name: string): string[] =>
    changed('', earlier.hashes[kind][name], later.hashes[kind][name]).map(() => `${what} "${name}" has changed`)
  const arms = earlier.arms.filter(({ name }) => earlier.cells.some(({ arm }) => arm === name))
  const tasks = [...new Set(earlier.cells.map(({ task }) => task))]
  const [before, now] = [earlier.settings, later.settings]

  const settings = [
    ...changed('The experiment', earlier.experiment, later.experiment),
    ...changed('TRIALS_MODEL', before.model, now.model),
    ...changed('TRIALS_SCRIPT', before.script, now.script),
    ...changed('TRIALS_TOOL_SEARCH', before.toolSearch, now.toolSearch),
    ...changed('TRIALS_SEED', before.seed, now.seed),
    ...changed('TRIALS_TIMEOUT_S', before.timeoutS, now.timeoutS),
    ...Object.keys(before.choices).flatMap((name) => changed(name, before.choices[name], now.choices[name])),
    ...changed("Claude Code's version", earlier.versions['claude-code'], later.versions['claude-code']),
  ]
  if (settings.length > 0) return settings
  return [
    ...arms.flatMap(({ name, model, toolSearch }) => {
      const arm = later.arms.find((candidate) => candidate.name === name)
      return [
        ...changed(`The model of arm "${name}"`, model, arm?.model),
        ...changed(`The tool-search mode of arm "${name}"`, toolSearch, arm?.toolSearch),
        ...rewritten('The definition of arm', 'arms', name),
      ]
    }),
    ...tasks.flatMap((id) => rewritten('The set-up or prompt of task', 'prompts', id)),
  ]
}

/** One manifest for the work of two jobs that do not conflict. */
export function joinManifests(earlier: Manifest, later: Manifest): Manifest {
  const union = <T>(first: T[], second: T[], key: (item: T) => string): T[] => [
    ...new Map([...first, ...second].map((item) => [key(item), item])).values(),
  ]
  const graded = Object.entries(earlier.hashes.graders).filter(([id]) => earlier.cells.some(({ task }) => task === id))
  return {
    ...later,
    settings: { ...later.settings, n: Math.max(earlier.settings.n, later.settings.n) },
    arms: union(earlier.arms, later.arms, ({ name }) => name),
    tasks: union(earlier.tasks, later.tasks, ({ id }) => id),
    cells: joinCells([...earlier.cells, ...later.cells]),
    jobs: union(earlier.jobs, later.jobs, ({ id }) => id),
    exploratory: earlier.exploratory || later.exploratory,
    notes: [...new Set([...earlier.notes, ...later.notes])],
    versions: { ...earlier.versions, ...later.versions },
    hashes: {
      arms: { ...earlier.hashes.arms, ...later.hashes.arms },
      prompts: { ...earlier.hashes.prompts, ...later.hashes.prompts },
      // A changed grader takes its place here when `regrade` has applied it to the stored trials.
      graders: { ...later.hashes.graders, ...Object.fromEntries(graded) },
    },
  }
}

export function refuseConflicts(runName: string, conflicts: string[]): void {
  if (conflicts.length === 0) return
  const lines = conflicts.map((conflict) => `  ${conflict}`)
  throw new UsageError(
    [`Run "${runName}" cannot be resumed:`, ...lines, 'Undo the change, or choose another TRIALS_RUN.'].join('\n'),
  )
}
