import { createRequire } from 'node:module'
import { execa } from 'execa'
import { describeAccess, liveAccess } from '../agents/claude-code/credentials.ts'
import { findAgent } from '../agents/claude-code/executable.ts'
import { SCRIPTED } from '../definition/script.ts'
import type { Awaitable } from '../definition/service.ts'
import { describeError } from '../errors/errors.ts'
import { checkAuth } from '../gates/auth.ts'
import { checkOverlap } from '../gates/overlap.ts'
import { Cleanups } from '../process/cleanups.ts'
import { createWorkspace } from '../process/workspace.ts'
import type { Definition } from '../run/plan.ts'
import { withRig } from '../run/with-rig.ts'
import type { Rig } from '../trial/rig.ts'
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
    for (const finding of await checkExperiment(definition)) {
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
  if (process.platform === 'win32') {
    throw new Error('Windows has no process groups to guard trials with. Run under WSL.')
  }
  if (major * 100 + minor < 2019) throw new Error(`${process.version} is too old. Install Node 20.19 or later.`)
  const vitest: { version: string } = createRequire(import.meta.url)('vitest/package.json')
  if (major < 22 && !vitest.version.startsWith('4.')) {
    throw new Error(
      `Vitest ${vitest.version} needs Node 22.12 or later, and this is ${process.version}. Run: npm install -D vitest@4`,
    )
  }
  return `${process.version}, with Vitest ${vitest.version}`
}

async function checkExperiment(definition: Definition): Promise<Finding[]> {
  const settings = await examine('settings', () => `${planFor(definition).trials.length} trials selected`)
  if (!settings.ok) return [settings]
  const plan = planFor(definition)
  // The CLI is checked without the experiment's services, so that one fault does not hide the other.
  const bare = { ...plan, experiment: { ...plan.experiment, services: [], secrets: [], controllerSecrets: [] } }
  const agent = await withRig(bare, async (rig) => [
    await examine('Claude Code', () => askAgent(rig, ['--version'], {})),
    await examine('credentials', () => checkCredentials(rig)),
  ])
  const rest = await withRig(plan, async (rig) => [
    {
      name: 'services',
      ok: true,
      detail: rig.notes.map(({ text }) => text).join('\n') || `${plan.experiment.services?.length ?? 0} started`,
    },
    await examine('servers', () => checkServers(rig)),
  ]).catch((error) => [{ name: 'services', ok: false, detail: describeError(error) }])
  return [settings, ...agent, ...rest]
}

async function askAgent({ plan, guard }: Rig, args: string[], access: Record<string, string>): Promise<string> {
  const { env, workDir, homeDir } = createWorkspace(guard, plan.env, new Cleanups(0))
  const executable = findAgent(plan)
  const quiet = { CLAUDE_CONFIG_DIR: homeDir, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' }
  const { stdout, all, failed } = await execa(executable, args, {
    env: { ...env, ...quiet, ...access },
    extendEnv: false,
    cwd: workDir,
    timeout: 30_000,
    reject: false,
    all: true,
  })
  if (failed) {
    throw new Error(`${executable} failed: ${all}\nInstall it again with: npm install -D @anthropic-ai/claude-code`)
  }
  return stdout.trim()
}

async function checkCredentials(rig: Rig): Promise<string> {
  if (rig.plan.settings.model === SCRIPTED) return 'none needed, as the model is scripted'
  const access = liveAccess(rig.plan.env)
  const source = describeAccess(access)
  if (source !== null) return `${source} is set. It was not tried, since that would cost money.`
  await askAgent(rig, ['auth', 'status'], access).catch(() => {
    throw new Error(
      'None found. Set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN, or log in with: npx claude auth login',
    )
  })
  return 'your own Claude Code login'
}

async function checkServers(rig: Rig): Promise<string> {
  const overlap = await checkOverlap(rig)
  const { problems } = overlap.problems.length > 0 ? overlap : await checkAuth(rig)
  if (problems.length > 0) throw new Error(problems.join('\n'))
  return (
    Object.entries(overlap.surfaces)
      .map(([arm, { allowed }]) => `${arm} answers, with ${allowed.length} tools`)
      .join('; ') || 'no arm has one'
  )
}
