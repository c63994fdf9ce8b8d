import { z } from 'zod'
import { createRandom } from '../definition/seed.ts'
import { serverAdditionsSchema } from '../definition/server.ts'
import type { SetupContext, Task, WorldContext } from '../definition/task.ts'
import { describeError } from '../errors/errors.ts'
import type { OpenServer } from '../mcp/servers.ts'
import type { Cleanups } from '../process/cleanups.ts'
import { createWorkspace, type Workspace } from '../process/workspace.ts'
import type { PlannedTrial } from '../run/matrix.ts'
import { sha256 } from '../text/digest.ts'
import { assertJson } from '../text/json.ts'
import type { FixtureServer } from './fixture-server.ts'
import { phase } from './phase.ts'
import type { Rig } from './rig.ts'
import { type FileSet, readWorkFiles } from './work-files.ts'

/** All that exists for one trial before its agent starts. */
export interface Sandbox {
  workspace: Workspace
  world: WorldContext<unknown, unknown, unknown>
  /** The ids that `setup` claimed. */
  claimed: string[]
  filesAfterSetup: FileSet
  fixture: FixtureServer | null
  server: OpenServer | null
}

const worldSchema = z.strictObject({
  given: z.unknown().optional(),
  hidden: z.unknown().optional(),
  state: z.unknown().optional(),
  server: serverAdditionsSchema.optional(),
})

/** Builds a trial's world. Each part registers its own teardown as it is made, so a half-built one is removed too. */
export async function provision(rig: Rig, trial: PlannedTrial, cleanups: Cleanups): Promise<Sandbox> {
  const { arm, task, trialN, seed } = trial
  const workspace = createWorkspace(rig.guard, rig.plan.env, cleanups)
  const { workDir, stateDir } = workspace
  const claimed: string[] = []

  const made = await phase(rig, 'setup', (signal) => runSetup(rig, trial, { workspace, cleanups, claimed, signal }))
  const world = { ...rig.context, given: made.given, hidden: made.hidden, state: made.state, workDir, stateDir }
  cleanups.add(() => task.cleanup?.(world))
  await phase(rig, 'setup', () => assertJson({ given: made.given, hidden: made.hidden }, 'setup()'))

  const fixture = await serveFixture(task, world)
  if (fixture) cleanups.add(fixture.close)

  const visit = { workspace, cleanups, trial: { taskId: task.id, trialN, seed }, additions: made.server ?? {} }
  const server = await phase(rig, 'Starting the server', () =>
    arm.server ? rig.servers.open(arm.name, arm.server, visit) : null,
  )
  return { workspace, world, claimed, filesAfterSetup: await readWorkFiles(workDir), fixture, server }
}

async function serveFixture(task: Task, world: Sandbox['world']): Promise<FixtureServer | null> {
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
  rig: Rig,
  { arm, task, seed }: PlannedTrial,
  scope: SetupScope,
): Promise<z.infer<typeof worldSchema>> {
  const { workspace, cleanups, signal } = scope
  const running = Promise.resolve(
    task.setup({
      ...rig.context,
      seed,
      random: createRandom(seed),
      armHash: sha256(`${seed}:${arm.name}`).slice(0, 6),
      workDir: workspace.workDir,
      stateDir: workspace.stateDir,
      signal,
      onCleanup: cleanups.add,
      claim: createClaim(rig, scope),
    }),
  )
  // A set-up that overran may still be making its sandbox, so teardown first gives it time to end.
  signal.addEventListener('abort', () => cleanups.add(() => running.catch(() => {})))
  const parsed = worldSchema.safeParse((await running) ?? {})
  if (parsed.success) return parsed.data
  throw new Error(`It must return { given, hidden, state, server }, each optional.\n${z.prettifyError(parsed.error)}`)
}

function createClaim({ plan, ledger, context }: Rig, { cleanups, claimed, signal }: SetupScope): SetupContext['claim'] {
  return (sandbox, id) => {
    signal.throwIfAborted()
    if (!plan.experiment.sandboxes?.includes(sandbox)) {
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
