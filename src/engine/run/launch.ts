import { delimiter, join } from 'node:path'
import type { Stage } from '../../core/plan.ts'
import { Ledger } from '../../store/ledger.ts'
import { describeError, UsageError } from '../../system/errors.ts'
import { Cleanups } from '../../system/process/cleanups.ts'
import { Guard } from '../../system/process/guard.ts'
import { LoadMeter } from '../../system/process/load.ts'
import { redactOutput } from '../../system/secrets/output.ts'
import { Authorizer } from '../../tools/mcp/authorizer.ts'
import { Servers } from '../../tools/mcp/servers.ts'
import { Tap } from '../../tools/mcp/tap/tap.ts'
import { artifactsDir, phaseTimeoutS } from './plan.ts'
import type { Harness, Run } from './run.ts'
import { Secrets } from './secrets.ts'
import { startServices } from './services.ts'

/** Starts what a run's gates and trials share. Each part registers its own end. */
export async function launchRun<Given extends Stage>(
  given: Given,
  secrets: Secrets,
  cleanups: Cleanups,
  { job, signal }: Pick<Run, 'job' | 'signal'>,
): Promise<Given & Harness> {
  // Servers start outside the project, and should find its installed commands however Vitest was started.
  const PATH = [join(given.root, 'node_modules/.bin'), given.env.PATH].filter(Boolean).join(delimiter)
  const plan = { ...given, env: { ...given.env, PATH, ...secrets.canaries } }
  Object.assign(process.env, secrets.canaries)
  cleanups.add(() => {
    for (const name of Object.keys(secrets.canaries)) delete process.env[name]
  })
  const guard = new Guard()
  cleanups.add(() => guard.close())
  const tap = new Tap(guard.makeDir(), plan.env)
  cleanups.add(() => tap.close())
  if (plan.arms.some(({ hasServer }) => hasServer)) tap.start()

  const { context, notes } = await startServices(plan, guard, secrets, cleanups)
  await guard.ready()
  const authorizer = new Authorizer({ env: plan.env, guard, secrets, cleanups })
  return {
    ...plan,
    job,
    signal,
    guard,
    tap,
    secrets,
    context,
    notes,
    servers: new Servers(
      plan,
      guard,
      { ...context, env: plan.env, addSecret: secrets.add, findSecrets: secrets.findSecrets },
      cleanups,
      authorizer,
    ),
    ledger: new Ledger(artifactsDir(plan), plan.settings),
    load: new LoadMeter(),
    agentVersions: {},
  }
}

/** For a command that needs an experiment's services and stores no trial. The result and any error are redacted. */
export async function withRun<Given extends Stage, T>(
  plan: Given,
  work: (run: Given & Harness) => Promise<T>,
): Promise<T> {
  const secrets = new Secrets(plan)
  const cleanups = new Cleanups(phaseTimeoutS(plan))
  cleanups.add(redactOutput(secrets.redactor))
  try {
    const run = await launchRun(plan, secrets, cleanups, { job: 'command', signal: new AbortController().signal })
    return secrets.redactor.json(await work(run))
  } catch (error) {
    throw new UsageError(secrets.redactor.text(describeError(error)))
  } finally {
    await cleanups.run()
  }
}
