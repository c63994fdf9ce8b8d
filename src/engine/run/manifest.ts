import { groups } from 'd3-array'
import { DEFAULT_MARGIN } from '../../core/expectations.ts'
import { expectationFields } from '../../core/expectations-schema.ts'
import type { Plan, PlannedArm, PlannedTrial } from '../../core/plan.ts'
import { describePlant } from '../../core/plant.ts'
import { FORMAT_VERSION } from '../../core/record.ts'
import { resultRulesOf } from '../../core/variant.ts'
import type { Manifest } from '../../store/manifest.ts'
import { changesJudgement } from '../../store/manifest.ts'
import { MACHINE } from '../../store/owner.ts'
import { VERSION } from '../../system/process/package.ts'
import { fingerprintOf, hashArms } from '../changes/fingerprint.ts'
import { judgedTasks } from '../gates/judge.ts'
import { joinAmendments } from './amendments.ts'
import { planJudge, runsOn, selectTasks, skippedTasks } from './matrix.ts'

/** The manifest of a run that this job alone has worked on. */
export function describeRun(plan: Plan, job: string): Manifest {
  const { experiment, source, startedBy, settings, arms, trials, recording } = plan
  const {
    model,
    script,
    toolSearch,
    seed,
    n,
    timeoutS = null,
    budgetUsd,
    trialBudgetUsd,
    choices,
    concurrency,
  } = settings
  const judge = judgedTasks({ trials, settings }).length > 0 ? planJudge(experiment, settings) : undefined
  return {
    formatVersion: FORMAT_VERSION,
    experiment: experiment.name,
    runName: settings.run,
    definition: source,
    startedBy,
    settings: {
      model,
      script,
      toolSearch,
      seed,
      n,
      playedOnce: settings.playedOnce.length > 0 ? settings.playedOnce : undefined,
      timeoutS,
      lifetime: settings.lifetime ?? null,
      startTimeoutS: settings.startTimeoutS ?? null,
      callTimeoutS: settings.callTimeoutS ?? null,
      ...(judge && { judge: `${judge.model} on ${judge.agent.name}` }),
      replay: settings.replay ?? null,
      budgetUsd,
      trialBudgetUsd,
      choices,
      tasks: selectTasks(experiment, settings).map(({ id }) => id),
      skipped: skippedTasks(experiment, settings).map(({ id }) => id),
    },
    arms: arms.map(describeArm),
    tasks: experiment.tasks.map((task) => ({
      id: task.id,
      tier: task.tier,
      arms: arms.filter((arm) => runsOn(task, arm, settings)).map(({ name }) => name),
      attack: task.attack !== undefined,
      controlFor: task.controlFor ?? null,
      plant: describePlant(task.plant),
    })),
    cells: cellsOfTrials(trials),
    jobs: [{ id: job, startedAt: new Date().toISOString(), machine: MACHINE, concurrency }],
    exploratory: false,
    amendments: [],
    edits: [],
    sharedState: [],
    notes: [],
    secrets: [],
    masks: experiment.masks?.map(({ source, flags }) => [source, flags]),
    margin: experiment.margin ?? DEFAULT_MARGIN,
    // Each arm of a replay follows a path of its own, so nothing is expected of them but to be as recorded.
    expect: (recording ? undefined : experiment.expect) ?? {},
    replay: recording && {
      run: recording.run,
      model: recording.model,
      leftOut: recording.leftOut,
      definitionTokens: recording.definitionTokens,
      definitionHashes: recording.definitionHashes,
    },
    versions: {
      'vitest-trials': VERSION,
      node: process.versions.node,
      platform: `${process.platform}-${process.arch}`,
    },
    hashes: { arms: hashArms(experiment) },
    fingerprint: fingerprintOf(plan, settings),
  }
}

function describeArm({
  name,
  agent,
  model,
  toolSearch,
  underTest,
  hasServer,
  shell,
  servers: byName,
  variant,
}: PlannedArm): Manifest['arms'][number] {
  const servers = Object.entries(byName)
    .filter(([, server]) => !server.shell)
    .map(([name, server]) => ({
      name,
      transport: server.transport,
      isWarm: server.transport === 'http' && server.lifetime !== 'trial',
      delayMs: (server.transport === 'http' && server.delayMs) || 0,
    }))
  const [transport = null, other] = new Set(servers.map((server) => server.transport))
  const delayMs = Math.max(0, ...servers.map((server) => server.delayMs))
  return {
    name,
    transport: other ? 'mixed' : transport,
    servers,
    agent: agent.name,
    model,
    toolSearch,
    underTest,
    followsUp: hasServer,
    ...(shell && { commands: shell.commands }),
    ...(variant && { variant, resultRules: resultRulesOf(variant) }),
    delayMs,
  }
}

export function cellsOfTrials(trials: PlannedTrial[]): Manifest['cells'] {
  return joinCells(trials.map(({ arm, task, trialN }) => ({ arm: arm.name, task: task.id, trials: [trialN] })))
}

export function joinCells(cells: Manifest['cells']): Manifest['cells'] {
  return groups(cells, ({ arm, task }) => `${task} ${arm}`)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, same]) => ({
      ...same.reduce((joined, cell) => Object.assign(joined, cell), { arm: '', task: '' }),
      trials: [...new Set(same.flatMap(({ trials }) => trials))].sort((a, b) => a - b),
    }))
}

export function countTrials({ cells }: Manifest): number {
  return cells.reduce((sum, { trials }) => sum + trials.length, 0)
}

/** One manifest for the work of two jobs that do not conflict. It keeps the fields that this release does not know. */
export function joinManifests(earlier: Manifest, later: Manifest): Manifest {
  const amendments = joinAmendments(earlier, later)
  const tasks = [...new Set([...earlier.settings.tasks, ...later.settings.tasks])]
  const unknownExpectations = Object.entries(earlier.expect).filter(([name]) => !(name in expectationFields))
  const [old, fresh] = [earlier.fingerprint, later.fingerprint]
  return {
    ...earlier,
    ...later,
    settings: {
      ...earlier.settings,
      ...later.settings,
      n: Math.max(earlier.settings.n, later.settings.n),
      playedOnce: joinPlayedOnce(earlier.settings, later.settings, tasks),
      tasks,
      skipped: [...new Set([earlier, later].flatMap(({ settings }) => settings.skipped ?? []))].filter(
        (id) => !tasks.includes(id),
      ),
    },
    arms: joinArms(earlier.arms, later.arms),
    tasks: union(earlier.tasks, later.tasks, ({ id }) => id),
    cells: joinCells([...earlier.cells, ...later.cells]),
    jobs: union(earlier.jobs, later.jobs, ({ id }) => id),
    exploratory: earlier.exploratory || later.exploratory || amendments.some(changesJudgement),
    amendments,
    expect: { ...Object.fromEntries(unknownExpectations), ...later.expect },
    edits: [...new Set([...earlier.edits, ...later.edits])],
    sharedState: union(earlier.sharedState, later.sharedState, ({ arm, server }) => `${arm} ${server}`),
    notes: [...new Set([...earlier.notes, ...later.notes])],
    secrets: [...new Set([...earlier.secrets, ...later.secrets])],
    versions: { ...earlier.versions, ...later.versions },
    hashes: { ...earlier.hashes, ...later.hashes, arms: { ...earlier.hashes.arms, ...later.hashes.arms } },
    fingerprint: {
      ...old,
      ...fresh,
      regradedWith: fresh.regradedWith,
      arms: { ...old.arms, ...fresh.arms },
      tasks: { ...old.tasks, ...fresh.tasks },
      checks: { ...old.checks, ...fresh.checks },
      serverFiles: { ...old.serverFiles, ...fresh.serverFiles },
      serverOutputs: [...new Set([old, fresh].flatMap(({ serverOutputs = [] }) => serverOutputs))],
    },
    resolved: { ...earlier.resolved, ...later.resolved },
  }
}

function joinPlayedOnce(
  earlier: Manifest['settings'],
  later: Manifest['settings'],
  tasks: string[],
): string[] | undefined {
  const repeated = new Set(
    [earlier, later].flatMap(({ n, tasks, playedOnce = [] }) =>
      tasks.filter((id) => n > 1 && !playedOnce.includes(id)),
    ),
  )
  const once = tasks.filter((id) => !repeated.has(id))
  return once.length > 0 && repeated.size > 0 ? once : undefined
}

function union<T extends object>(first: T[], second: T[], key: (item: T) => string): T[] {
  return groups([...first, ...second], key).map(([, same]) => Object.assign({}, ...same))
}

function joinArms(earlier: Manifest['arms'], later: Manifest['arms']): Manifest['arms'] {
  return union(earlier, later, ({ name }) => name).map((arm) => {
    const before = earlier.find(({ name }) => name === arm.name)?.servers
    const servers = arm.servers?.map((server) => ({ ...before?.find(({ name }) => name === server.name), ...server }))
    return { ...arm, servers }
  })
}
