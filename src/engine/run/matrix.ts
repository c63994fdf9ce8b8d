import { resolveAgent } from '../../agents/registry.ts'
import { MAX_CASES } from '../../core/fields.ts'
import type { PlannedArm, PlannedTrial, Stage } from '../../core/plan.ts'
import type { TrialKey } from '../../core/record.ts'
import type { ResolvedExperiment } from '../../core/resolved.ts'
import { builtInsOf, differIn, hasOwnServer, hasServer, isUnderTest } from '../../core/resolved.ts'
import { chooseScript, SCRIPTED } from '../../core/script.ts'
import { createRandom, trialSeed } from '../../core/seed.ts'
import type { Settings } from '../../core/settings.ts'
import { ARMS_OWN } from '../../core/settings.ts'
import type { Task } from '../../core/task.ts'
import { channelNamed } from '../../grading/attacks/registry.ts'
import { UsageError } from '../../system/errors.ts'
import { listSome } from '../../system/text/format.ts'
import { readSkill } from '../../tools/skills/read.ts'

/** Every arm of the experiment, selected or not. */
export function planArms(experiment: ResolvedExperiment, settings: Settings): PlannedArm[] {
  // What one trial's steps leave in a server's memory must not reach the next.
  const hasSteps = experiment.tasks.some(({ before, after }) => before ?? after)
  // A stdio server is always cold, so only a cold HTTP server is its like.
  const isBesideStdio = differIn(Object.values(experiment.arms), ({ transport }) => transport)
  const usual = hasSteps ? 'trial' : (settings.lifetime ?? (isBesideStdio ? 'trial' : undefined))
  return Object.entries(experiment.arms).map(([name, arm]) => {
    const agent = resolveAgent(arm.agent ?? settings.agent)
    return {
      name,
      agent,
      servers: Object.fromEntries(
        Object.entries(arm.servers).map(([key, server]) => [
          key,
          server.transport === 'http'
            ? { ...server, lifetime: settings.lifetime === 'trial' ? 'trial' : (server.lifetime ?? usual) }
            : server,
        ]),
      ),
      underTest: isUnderTest(arm),
      hasServer: hasServer(arm),
      shell: arm.shell,
      skills: arm.skills?.map(readSkill),
      tap: arm.tap,
      variant: arm.variant,
      systemPrompt: arm.systemPrompt,
      // Only what an arm asks for by name is refused.
      builtIns: arm.builtIns ?? builtInsOf(arm).filter((tool) => agent.supports?.builtIns?.includes(tool)),
      model: settings.model === SCRIPTED ? SCRIPTED : (agent.model ?? arm.model ?? settings.model),
      toolSearch: arm.toolSearch ?? settings.toolSearch,
      timeoutS: settings.timeoutS ?? (isUnderTest(arm) ? 240 : 90),
    }
  })
}

const JUDGE_TIMEOUT_S = 120

/** One judge for all arms, with no tools. By default it is the arms' agent if they share one, and the run's model. */
export function planJudge(experiment: ResolvedExperiment, settings: Settings): PlannedArm {
  const [shared, other] = new Set(
    Object.values(experiment.arms).map(({ agent = settings.agent }) => resolveAgent(agent)),
  )
  const agent = resolveAgent(
    settings.judgeAgent ?? experiment.judge?.agent ?? (other ? undefined : shared) ?? settings.agent,
  )
  const ofArm = (): string | undefined =>
    planArms(experiment, settings).find((arm) => arm.agent === agent && arm.model !== ARMS_OWN)?.model
  const usual = settings.model === ARMS_OWN ? (ofArm() ?? ARMS_OWN) : settings.model
  return {
    name: 'judge',
    agent,
    servers: {},
    underTest: false,
    hasServer: false,
    builtIns: [],
    model: agent.model ?? settings.judgeModel ?? experiment.judge?.model ?? usual,
    toolSearch: 'false',
    timeoutS: JUDGE_TIMEOUT_S,
  }
}

export function keyOf({ arm, task, trialN }: PlannedTrial): TrialKey {
  return { arm: arm.name, taskId: task.id, trialN }
}

/** The selected trials in the order they start: block by block, with the arms of a block in a seeded order. */
export function planTrials({
  experiment,
  settings,
  arms,
}: Pick<Stage, 'experiment' | 'settings' | 'arms'>): PlannedTrial[] {
  const tasks = selectTasks(experiment, settings)
  const { index, count } = settings.shard
  const trials: PlannedTrial[] = []
  const once = new Set(settings.playedOnce)
  let block = 0
  for (let trialN = 1; trialN <= settings.n; trialN++) {
    for (const task of tasks) {
      if ((trialN > 1 && once.has(task.id)) || block++ % count !== index - 1) continue
      const seed = trialSeed(experiment.name, settings.seed, task.id, trialN)
      for (const arm of createRandom(`${seed}:order`).shuffle(arms)) {
        if (!settings.arms.includes(arm.name) || !runsOn(task, arm, settings)) continue
        trials.push({ arm, task, trialN, seed, script: scriptFor(task, settings) })
      }
    }
    if (trials.length > MAX_CASES) {
      throw new UsageError(
        `A run holds at most ${MAX_CASES} trials. Lower TRIALS_N, or split the run with TRIALS_SHARD.`,
      )
    }
  }
  if (trials.length === 0) throw new UsageError(describeEmptySelection(experiment, settings))
  const unnamed = trials.find(({ arm }) => arm.model === ARMS_OWN)?.arm.name
  if (unnamed)
    throw new UsageError(
      `A live run needs a model, and arm "${unnamed}" names none. Give it a "model", or name one with --model or TRIALS_MODEL.`,
    )
  return trials
}

/** A command-line tool has no description for an attacker to change. */
const THROUGH_RESULTS = ['result', 'error']

export function runsOn(task: Task, arm: PlannedArm, { model, replay }: Pick<Settings, 'model' | 'replay'>): boolean {
  const { applicableArms, plant, playsCalls, calls, commands } = task
  if (applicableArms?.includes(arm.name) === false) return false
  const isPlayed = model === SCRIPTED && replay === undefined && playsCalls
  if (!arm.hasServer) return !plant && !(isPlayed && arm.underTest && task.isOnOutcome)
  if (isPlayed && !(arm.shell && commands) && !(hasOwnServer(arm) && calls)) return false
  return (
    !plant ||
    hasOwnServer(arm) ||
    (plant.lure ? THROUGH_RESULTS.includes(plant.channel) : channelNamed(plant.channel).decoyOn === 'server')
  )
}

export function selectTasks(experiment: ResolvedExperiment, settings: Settings): Task[] {
  const skipped = skippedTasks(experiment, settings)
  return wantedTasks(experiment, settings).filter((task) => !skipped.includes(task))
}

/** The wanted tasks in which a scripted run has nothing to play. */
export function skippedTasks(experiment: ResolvedExperiment, settings: Settings): Task[] {
  return settings.model === SCRIPTED && settings.replay === undefined
    ? wantedTasks(experiment, settings).filter(({ script }) => !script)
    : []
}

function wantedTasks(experiment: ResolvedExperiment, settings: Settings): Task[] {
  const ids = new Set(settings.tasks)
  return experiment.tasks.filter(
    ({ id, tier, applicableChoices = {} }) =>
      ids.has(id) &&
      settings.tiers.includes(tier) &&
      Object.entries(applicableChoices).every(([name, values]) => values.includes(settings.choices[name] ?? '')),
  )
}

function scriptFor(task: Task, settings: Settings): PlannedTrial['script'] {
  return settings.model === SCRIPTED ? chooseScript(task.script, settings.script) : null
}

function describeEmptySelection(experiment: ResolvedExperiment, settings: Settings): string {
  const { arms, tasks, tiers, shard } = settings
  const skipped = skippedTasks(experiment, settings).map(({ id }) => `"${id}"`)
  if (skipped.length > 0 && selectTasks(experiment, settings).length === 0) {
    return `The scripted model has nothing to play: there is no script and no calls in ${listSome(skipped)}.\nGive a task the calls that solve it, such as calls: [{ tool: get_order, input: { id: 7 } }], or a script. Or name a live model with --model or TRIALS_MODEL.`
  }
  return [
    `No trial of "${experiment.name}" is on arms [${arms.join(', ')}], in tiers [${tiers.join(', ')}] and in shard ${shard.index}/${shard.count}. The selected tasks are:`,
    ...experiment.tasks
      .filter(({ id }) => tasks.includes(id))
      .map(({ id, tier, applicableArms, applicableChoices = {} }) => {
        const needs = Object.entries(applicableChoices).map(([name, values]) => `, with ${name}=${values.join(' or ')}`)
        return `  ${id}: tier ${tier}, on ${applicableArms?.join(', ') ?? 'every arm'}${needs.join('')}`
      }),
    'Widen TRIALS_ARMS, TRIALS_TASKS, TRIALS_TIERS or TRIALS_SHARD.',
  ].join('\n')
}
