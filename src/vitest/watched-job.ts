import { randomBytes } from 'node:crypto'
import type { TestProject } from 'vitest/node'
import type { Plan } from '../core/plan.ts'
import type { Definition } from '../core/resolved.ts'
import { SCRIPTED } from '../core/script.ts'
import type { RunRequest } from '../core/settings.ts'
import { unpricedAgents } from '../engine/run/budget.ts'
import { isHeld, makePlan } from '../engine/run/plan.ts'
import { readEnvironment } from '../load/dotenv.ts'
import { readSettings } from '../load/request.ts'
import { MANIFEST_FILE } from '../store/layout.ts'
import { manifestSchema } from '../store/manifest.ts'
import { claimRunDir } from '../store/run-dir.ts'
import { Store } from '../store/store.ts'
import { plural } from '../system/text/format.ts'
import { shortPath } from '../system/text/short-path.ts'
import type { JobContext } from './context.ts'
import { armTag, tierTag } from './context.ts'
import type { Progress } from './progress.ts'

/** What Vitest was started for. */
export interface Order extends Pick<JobContext, 'startedBy' | 'packed' | 'isAskedFor'> {
  definition: Definition
  /** Without one, the settings are read from the environment at each start. */
  request?: RunRequest
  /** Set where the run is a step of another command, which says what came of it. Each step adds to `said`. */
  partOf?: { resumeCommand: string; said: string[] }
}

/** One experiment's part in one test run, as the main process sees it. */
export interface WatchedJob {
  id: string
  order: Order
  plan: Plan
  store: Store
  /** Set once its cases are known to be about to run. */
  progress?: Progress
  /** Set while it holds its folder. */
  release?(): void
}

/** Plans the job, which throws on a bad setting, and hands it to the worker. */
export function prepareJob(project: TestProject, order: Order): WatchedJob {
  const { definition, startedBy } = order
  const env = readEnvironment(definition.root)
  const plan = makePlan(definition, env, order.request ?? readSettings(definition.experiment, env), startedBy)
  project.config.maxConcurrency = plan.settings.concurrency
  const { arms, tasks } = definition.experiment
  for (const name of [...Object.keys(arms).map(armTag), ...tasks.map(({ tier }) => tierTag(tier))]) {
    if (!project.config.tags.some((tag) => tag.name === name)) project.config.tags.push({ name })
  }
  const job = { id: randomBytes(4).toString('hex'), order, plan, store: new Store(plan.runDir) }
  handOver(project, job)
  return job
}

/** For a job whose cases are about to run, and not only to be listed. */
export function claimFolder(project: TestProject, job: WatchedJob): void {
  const { dir, release } = claimRunDir(job.plan)
  Object.assign(job, { plan: { ...job.plan, runDir: dir }, store: new Store(dir), release })
  handOver(project, job)
}

function handOver(project: TestProject, { id, order: { packed, isAskedFor, partOf }, plan }: WatchedJob): void {
  const { file, source, packaged, root, code, startedBy, runDir } = plan
  const request = { ...plan.request, run: plan.settings.run }
  project.provide('trials', {
    origin: { file, source, packaged, root, code },
    packed,
    request,
    startedBy,
    runDir,
    job: id,
    said: partOf?.said ?? [],
    isAskedFor: isAskedFor && plan.settings.model !== SCRIPTED,
  })
}

export function isWaiting({ plan, order }: WatchedJob): boolean {
  return isHeld(plan, order.isAskedFor)
}

/** Whether the job got past its gates, and so has a run to report on and to resume. */
export function hasStarted({ id, store }: WatchedJob): boolean {
  return store.tryJson(MANIFEST_FILE, manifestSchema)?.jobs.some((job) => job.id === id) ?? false
}

export function describePlan({ plan, order }: WatchedJob, count: number): string {
  const { settings, runDir, arms } = plan
  const folder = shortPath(runDir)
  const size = `${plural(count, 'trial')}, ${settings.isPaced ? 'up to ' : ''}${settings.concurrency} at once`
  if (order.partOf?.said.length) return `${size} → ${folder}`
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
