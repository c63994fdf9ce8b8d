import { createRequire } from 'node:module'
import { groups, sum } from 'd3-array'
import { execa } from 'execa'
import type { Execute } from '../agents/bundled.ts'
import { describePeers } from '../agents/peers.ts'
import { AGENTS } from '../agents/registry.ts'
import type { Definition } from '../core/resolved.ts'
import { SCRIPTED } from '../core/script.ts'
import { checkAuth } from '../engine/gates/auth.ts'
import { checkOverlap } from '../engine/gates/overlap.ts'
import { surveyArms } from '../engine/gates/survey.ts'
import { checkWrites } from '../engine/gates/writes.ts'
import { checkPrograms, describePayers } from '../engine/run/agents.ts'
import { withRun } from '../engine/run/launch.ts'
import type { Run } from '../engine/run/run.ts'
import type { Flags } from '../load/request.ts'
import { describeError } from '../system/errors.ts'
import type { Awaitable } from '../system/process/awaitable.ts'
import { Cleanups } from '../system/process/cleanups.ts'
import { installLine } from '../system/process/install-line.ts'
import { requireProcessGroups } from '../system/process/platform.ts'
import { createWorkspace } from '../system/process/workspace.ts'
import { type ConfigOptions, findExperiments, planFor } from './experiments.ts'
import type { Printout } from './printout.ts'

interface Finding {
  name: string
  ok: boolean
  /** What was found; for a failure, with the fix. */
  detail: string
}

export async function run(name: string | undefined, options: ConfigOptions): Promise<Printout> {
  const findings = [await examine('Node', checkNode)]
  for (const definition of await findExperiments(name, options)) {
    for (const finding of await checkExperiment(definition, options)) {
      findings.push({ ...finding, name: `${definition.experiment.name}: ${finding.name}` })
    }
  }
  const lines = findings.map(
    ({ name, ok, detail }) => `${ok ? '✓' : '✗'} ${name}: ${detail.replaceAll('\n', '\n    ')}`,
  )
  return { text: lines.join('\n'), json: findings, ok: findings.every(({ ok }) => ok) }
}

async function examine(name: string, check: () => Awaitable<string>): Promise<Finding> {
  try {
    return { name, ok: true, detail: await check() }
  } catch (error) {
    return { name, ok: false, detail: describeError(error) }
  }
}

function checkNode(): string {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
  requireProcessGroups()
  if (major * 100 + minor < 2019) throw new Error(`${process.version} is too old. Install Node 20.19 or later.`)
  const vitest: { version: string } = createRequire(import.meta.url)('vitest/package.json')
  if (major < 22 && !vitest.version.startsWith('4.')) {
    throw new Error(
      `Vitest ${vitest.version} needs Node 22.12 or later, and this is ${process.version}. Run: ${installLine('vitest@4')}`,
    )
  }
  return `${process.version}, with Vitest ${vitest.version}`
}

async function checkExperiment(definition: Definition, flags: Flags): Promise<Finding[]> {
  const settings = await examine('settings', () => `${planFor(definition, flags).trials.length} trials selected`)
  if (!settings.ok) return [settings]
  const plan = planFor(definition, flags)
  // Agents are checked without the experiment's services, so that one fault does not hide the other.
  const bare = { ...plan, experiment: { ...plan.experiment, services: [], secrets: [], controllerSecrets: [] } }
  const agent = await withRun(bare, examineAgents)
  const rest = await withRun(plan, async (run) => [
    {
      name: 'services',
      ok: true,
      detail: run.notes.map(({ text }) => text).join('\n') || `${plan.experiment.services?.length ?? 0} started`,
    },
    await examine('servers', () => checkServers(run)),
  ]).catch((error) => [{ name: 'services', ok: false, detail: describeError(error) }])
  return [settings, ...agent, ...rest]
}

async function examineAgents(run: Run): Promise<Finding[]> {
  const { env, root, settings, trials } = run
  const workspace = createWorkspace(run.guard, env, new Cleanups(0))
  const execute: Execute = async (command, args, extra) => {
    const options = { env: { ...workspace.env, ...extra }, extendEnv: false, cwd: workspace.workDir, timeout: 30_000 }
    const { stdout, all, failed } = await execa(command, args, { ...options, reject: false, all: true })
    if (failed) throw new Error(`${command} failed: ${all}`)
    return stdout.trim()
  }
  const context = { env, root, homeDir: workspace.homeDir, isLive: settings.model !== SCRIPTED, execute }
  const findings: Finding[] = []
  for (const [agent, own] of groups(trials, ({ arm }) => arm.agent)) {
    const version = async (): Promise<string> => (await checkPrograms({ ...run, trials: own }))[agent.name] ?? 'ready'
    const check = await examine(agent.name, version)
    const checkups = Object.values(AGENTS)
      .find((bundled) => bundled === agent)
      ?.checkups?.(context)
    if (!checkups || !check.ok) findings.push(check)
    if (!checkups && agent.payer && context.isLive) {
      const payers = (): string => `${describePayers({ ...run, trials: own }).join('; ')}. The model was not asked.`
      findings.push(await examine(`${agent.name} credentials`, payers))
    }
    for (const [name, checkup] of Object.entries(checkups ?? {})) {
      const finding = await examine(name, checkup)
      if (check.ok || finding.detail !== check.detail) findings.push(finding)
    }
  }
  const others = Object.values(AGENTS).flatMap(({ name, peers }) =>
    peers && !trials.some(({ arm }) => arm.agent.name === name) ? `${name}: ${describePeers(peers, root)}` : [],
  )
  if (others.length > 0) findings.push({ name: 'agents not in use', ok: true, detail: others.join('\n') })
  return findings
}

async function checkServers(run: Run): Promise<string> {
  const surveys = await surveyArms(run)
  const overlap = await checkOverlap(run, surveys)
  const failed = [overlap, checkWrites(run, surveys, overlap.surfaces)].find((gate) => gate?.problems.length)
  const { problems } = failed ?? (await checkAuth(run, surveys))
  if (problems.length > 0) throw new Error(problems.join('\n'))
  const answers = Object.entries(overlap.surfaces).map(
    ([arm, surface]) => `${arm} answers, with ${sum(Object.values(surface), ({ allowed }) => allowed.length)} tools`,
  )
  return answers.join('; ') || 'no arm has one'
}
