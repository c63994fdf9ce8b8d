import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { NO_TOOLS } from '../agents/claude-code/command.ts'
import { MODEL_KEYS, scriptedAccess } from '../agents/claude-code/credentials.ts'
import type { PlannedArm } from '../run/matrix.ts'
import { makeCanaries } from '../secrets/secrets.ts'
import { stringsIn } from '../text/json.ts'
import type { Means } from '../trial/assignment.ts'
import type { Rig } from '../trial/rig.ts'
import { dryRun } from './dry-run.ts'
import type { Findings } from './gate.ts'
import { type ArmVisit, selectedArms, visitArms } from './visit.ts'

/** Takes the server's place, and writes down what it was given. */
const SPY =
  'require("fs").writeFileSync(process.argv[1], JSON.stringify({ env: process.env, args: process.argv.slice(2) }))'

const sightSchema = z.object({ env: z.record(z.string(), z.string()), args: z.array(z.string()) })
type Sight = z.infer<typeof sightSchema>

/** Shows that no server gets the parent's environment, a controller secret or the model's key. */
export async function checkEnvironment({ rig, executable, signal }: Means): Promise<Findings> {
  const modelKeys = makeCanaries(MODEL_KEYS)
  const keys = { ...modelKeys, "the model's key": scriptedAccess('').ANTHROPIC_API_KEY ?? '' }
  const arms = selectedArms(rig.plan).filter(({ server }) => server)
  const { results, problems } = await visitArms(rig, arms, async (arm, visit) => {
    const sight = await look(rig, { executable, signal, access: modelKeys }, arm, visit)
    const texts = stringsIn([sight, visit.server?.endpoint])
    const seenKeys = Object.entries(keys).filter(([, value]) => texts.some((text) => text.includes(value)))
    const variables = Object.keys(sight?.env ?? {}).filter((name) => sight?.env[name])
    return {
      variables: variables.sort(),
      leaked: [...rig.secrets.withheldIn(texts), ...seenKeys.map(([name]) => name)],
    }
  })
  const leaks = Object.entries(results)
    .filter(([, { leaked }]) => leaked.length > 0)
    .map(
      ([arm, { leaked }]) =>
        `The server of arm "${arm}" can see ${leaked.join(', ')}.\nGive it only the variables and headers that it needs, each by name.`,
    )
  const planted = Object.keys({ ...rig.secrets.canaries, ...modelKeys })
  return { problems: [...problems, ...leaks], notes: [], details: { planted, arms: results } }
}

/** What the server's process is given; null for a server that is not ours to start. */
async function look(
  rig: Rig,
  launch: { executable: string; signal: AbortSignal; access: Record<string, string> },
  arm: PlannedArm,
  { workspace, server }: ArmVisit,
): Promise<Sight | null> {
  if (server?.endpoint.transport !== 'stdio') return server?.listener?.command ?? null
  const file = join(workspace.root, 'sight.json')
  const endpoint = { ...server.endpoint, command: process.execPath, args: ['-e', SPY, file, ...server.endpoint.args] }
  const { fault } = await dryRun(rig, { ...launch, workspace, arm, endpoint, surface: NO_TOOLS })
  if (!existsSync(file)) {
    throw new Error(`The CLI did not start the process that stood in for the server. ${fault ?? ''}`)
  }
  return sightSchema.parse(JSON.parse(readFileSync(file, 'utf8')))
}
