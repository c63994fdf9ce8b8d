import { randomBytes } from 'node:crypto'
import type { TestProject } from 'vitest/node'
import type { Definition } from '../core/definition.ts'
import type { Plan } from '../core/plan.ts'
import { SCRIPTED } from '../core/script.ts'
import { unpricedAgents } from '../engine/run/budget.ts'
import { makePlan } from '../engine/run/plan.ts'
import { readEnvironment } from '../load/dotenv.ts'
import { timestampName } from '../load/settings.ts'
import { MANIFEST_FILE } from '../store/layout.ts'
import { manifestSchema } from '../store/manifest.ts'
import { Store } from '../store/store.ts'
import { plural } from '../system/text/format.ts'
import { shortPath } from '../system/text/short-path.ts'
import { armTag, tierTag } from './context.ts'
import type { Progress } from './progress.ts'

/** One experiment's part in one test run, as the main process sees it. */
export interface WatchedJob {
  id: string
  plan: Plan
  store: Store
  /** The user started Vitest for a live run of this very project. Without that, live cases are skipped. */
  mayPay: boolean
  /** Set once its cases are known to be about to run. */
  progress?: Progress
}

/** Reads the settings, which throws on a bad one, and hands the job to the worker. */
export function prepareJob(project: TestProject, definition: Definition, isAskedFor: boolean): WatchedJob {
  const plan = makePlan(definition, readEnvironment(definition.root), timestampName())
  const id = randomBytes(4).toString('hex')
  const mayPay = isAskedFor && plan.settings.model !== SCRIPTED
  project.config.maxConcurrency = plan.settings.concurrency
  const { arms, tasks } = definition.experiment
  for (const name of [...Object.keys(arms).map(armTag), ...tasks.map(({ tier }) => tierTag(tier))]) {
    if (!project.config.tags.some((tag) => tag.name === name)) project.config.tags.push({ name })
  }
  const { file, source, packaged, root } = definition
  project.provide('trials', { file, source, packaged, root, runName: plan.settings.run, job: id, mayPay })
  return { id, plan, mayPay, store: new Store(plan.runDir) }
}

export function isHeld({ plan, mayPay }: WatchedJob): boolean {
  return plan.settings.model !== SCRIPTED && !mayPay
}

/** Whether the job got past its gates, and so has a run to report on and to resume. */
export function hasStarted({ id, store }: WatchedJob): boolean {
  return store.tryJson(MANIFEST_FILE, manifestSchema)?.jobs.some((job) => job.id === id) ?? false
}

export function describePlan({ plan }: WatchedJob, count: number): string {
  const { settings, runDir, arms } = plan
  const folder = shortPath(runDir)
  const size = `${plural(count, 'trial')}, ${settings.concurrency} at once`
  if (plan.recording) return `${size}, a replay of run "${plan.recording.run}" (no model, no key, no cost) → ${folder}`
  if (settings.model === SCRIPTED) {
    return `${size}, scripted model (no key, no cost, no finding about a model) → ${folder}`
  }
  const models = [...new Set(arms.map(({ model }) => model))].join(', ')
  const caps = `the run stops at $${settings.budgetUsd}, and a trial at $${settings.trialBudgetUsd}`
  const unpriced = unpricedAgents(plan)
  const money = unpriced.length === 0 ? caps : `NO CAP on ${unpriced.join(' or ')}, which reports no usage`
  return `${size}, LIVE on ${models}; ${money} → ${folder}`
}
