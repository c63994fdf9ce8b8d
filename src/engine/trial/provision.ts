import { z } from 'zod'
import { objectOf } from '../../core/fields.ts'
import type { PlannedArm, PlannedTrial } from '../../core/plan.ts'
import { createRandom } from '../../core/seed.ts'
import { serverAdditionsSchema } from '../../core/server-schema.ts'
import type { ServerAdditions, SetupContext, Task, World, WorldContext } from '../../core/task.ts'
import type { FileSet } from '../../grading/evidence.ts'
import { describeError } from '../../system/errors.ts'
import type { Cleanups } from '../../system/process/cleanups.ts'
import { createWorkspace, type Workspace } from '../../system/process/workspace.ts'
import { sha256 } from '../../system/text/digest.ts'
import { assertJson } from '../../system/text/json.ts'
import type { Copies } from '../../tools/mcp/data/copies.ts'
import type { OpenServer } from '../../tools/mcp/open-server.ts'
import type { Run } from '../run/run.ts'
import type { FixtureServer } from './fixture-server.ts'
import { phase } from './phase.ts'
import { readWorkFiles } from './work-files.ts'

/** All that exists for one trial before its agent starts. */
export interface Provisions {
  workspace: Workspace
  world: WorldContext<unknown, unknown, unknown>
  /** The ids that `setup` claimed. */
  claimed: string[]
  filesAfterSetup: FileSet
  fixture: FixtureServer | null
  servers: OpenServer[]
  copies: Copies
}

const worldSchema = objectOf<World<unknown, unknown, unknown>>({
  given: z.unknown().optional(),
  hidden: z.unknown().optional(),
  state: z.unknown().optional(),
  server: serverAdditionsSchema.optional(),
  servers: z.record(z.string(), serverAdditionsSchema).optional(),
})

/** Builds a trial's world. Each part registers its own teardown as it is made, so a half-built one is removed too. */
export async function provision(run: Run, trial: PlannedTrial, cleanups: Cleanups): Promise<Provisions> {
  const { arm, task, trialN, seed } = trial
  const workspace = createWorkspace(run.guard, run.env, cleanups)
  const { workDir, stateDir } = workspace
  const claimed: string[] = []

  const made = await phase(run, 'setup', (signal) => runSetup(run, trial, { workspace, cleanups, claimed, signal }))
  const world = { ...run.context, given: made.given, hidden: made.hidden, state: made.state, workDir, stateDir }
  cleanups.add(() => task.cleanup?.(world))
  await phase(run, 'setup', () => assertJson({ given: made.given, hidden: made.hidden }, 'setup()'))

  const fixture = await serveFixture(task, world)
  if (fixture) cleanups.add(fixture.close)

  const user = {
    workspace,
    cleanups,
    trial: { taskId: task.id, trialN, seed },
    additions: additionsFor(run, arm, made),
  }
  for (const additions of Object.values(user.additions)) run.secrets.findSecrets(additions)
  const servers = await phase(run, 'Starting the server', () => run.servers.open(arm, user))
  const copies = run.servers.copiesIn(workspace)
  return {
    workspace,
    world,
    claimed,
    filesAfterSetup: await readWorkFiles(workDir, copies.paths),
    fixture,
    servers,
    copies,
  }
}

function additionsFor(
  { experiment, arms }: Pick<Run, 'experiment' | 'arms'>,
  arm: PlannedArm,
  { server, servers = {} }: World<unknown, unknown, unknown>,
): Record<string, ServerAdditions> {
  const known = new Set(arms.flatMap((other) => Object.keys(other.servers)))
  const stranger = Object.keys(servers).find((name) => !known.has(name))
  if (stranger)
    throw new Error(`setup adds to the server "${stranger}", which no arm has. Known: ${[...known].join(', ')}`)
  const names = Object.keys(arm.servers)
  const sole = names.length === 1 ? names[0] : names.find((name) => name === experiment.name)
  if (server && names.length > 0 && sole === undefined) {
    throw new Error(`setup returns "server", but arm "${arm.name}" has several. Name one: servers: { ${names[0]}: … }`)
  }
  return { ...(server && sole !== undefined && { [sole]: server }), ...servers }
}

async function serveFixture(task: Task, world: Provisions['world']): Promise<FixtureServer | null> {
  if (!task.renderResponse) return null
  // It loads Node's `Request` and `Response`, which an experiment without pages need not wait for.
  const { startFixtureServer } = await import('./fixture-server.ts')
  return startFixtureServer((request, fixtureUrl) => task.renderResponse?.({ ...world, request, fixtureUrl }))
}

interface SetupScope {
  workspace: Workspace
  cleanups: Cleanups
  claimed: string[]
  signal: AbortSignal
}

async function runSetup(
  run: Run,
  { arm, task, seed }: PlannedTrial,
  scope: SetupScope,
): Promise<z.infer<typeof worldSchema>> {
  const { workspace, cleanups, signal } = scope
  const running = Promise.resolve(
    task.setup({
      ...run.context,
      seed,
      random: createRandom(seed),
      armHash: sha256(`${run.job}:${seed}:${arm.name}`).slice(0, 6),
      workDir: workspace.workDir,
      stateDir: workspace.stateDir,
      signal,
      onCleanup: cleanups.add,
      claim: createClaim(run, scope),
    }),
  )
  // A set-up that overran may still be making its sandbox, so teardown first gives it time to end.
  signal.addEventListener('abort', () => cleanups.add(() => running.catch(() => {})))
  const parsed = worldSchema.safeParse((await running) ?? {})
  if (parsed.success) return parsed.data
  throw new Error(
    `It must return { given, hidden, state, server, servers }, each optional.\n${z.prettifyError(parsed.error)}`,
  )
}

function createClaim(
  { experiment, ledger, context }: Run,
  { cleanups, claimed, signal }: SetupScope,
): SetupContext['claim'] {
  return (sandbox, id) => {
    signal.throwIfAborted()
    if (!experiment.sandboxes?.includes(sandbox)) {
      throw new Error(`List "${sandbox.kind}" under the experiment's "sandboxes", so that leftovers can be found.`)
    }
    const isLeftover = ledger.leftoversOf(sandbox.kind, id).length > 0
    const entry = ledger.add(sandbox.kind, id)
    claimed.push(id)
    let isOurs = true
    cleanups.add(async () => {
      try {
        if (isOurs) await sandbox.delete(id, context)
      } catch (error) {
        throw new Error(
          `${sandbox.kind} ${id} was not deleted, and the next run will try again: ${describeError(error)}`,
        )
      }
      ledger.remove(entry)
    })
    return {
      isLeftover,
      disown: () => {
        isOurs = false
        ledger.remove(entry)
      },
    }
  }
}
