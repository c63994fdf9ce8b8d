import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import type { OpenServer } from '../mcp/servers.ts'
import { serverLabel } from '../mcp/surface.ts'
import { selectedArms } from '../run/plan.ts'
import type { Run } from '../run/run.ts'
import { SCRIPTED_KEY } from '../scripted/scripted.ts'
import { makeCanaries } from '../secrets/secrets.ts'
import { stringsIn } from '../text/json.ts'
import { placeOf } from './catalogs.ts'
import { dryRun } from './dry-run.ts'
import type { Findings } from './gate.ts'
import type { OpenArm } from './on-arms.ts'
import { onArms } from './on-arms.ts'

/** Takes the server's place, and writes down what it was given. */
const SPY =
  'require("fs").writeFileSync(process.argv[1], JSON.stringify({ env: process.env, args: process.argv.slice(2) }))'

const givenSchema = z.object({ env: z.record(z.string(), z.string()), args: z.array(z.string()) })

/** Shows that no server gets the parent's environment, a controller secret or the model's key. */
export async function checkEnvironment(run: Run): Promise<Findings> {
  const arms = selectedArms(run).filter(({ hasServer }) => hasServer)
  const canaries = makeCanaries(arms.flatMap(({ agent }) => agent.secrets ?? []))
  const keys = Object.entries({ ...canaries, "the model's key": SCRIPTED_KEY })
  const { results, problems } = await onArms(run, arms, async (open) => {
    const found = []
    for (const server of open.servers) {
      const given = await findGiven(run, open, server, canaries)
      const texts = stringsIn([given, server.endpoint])
      const seenKeys = keys.filter(([, value]) => texts.some((text) => text.includes(value))).map(([name]) => name)
      const variables = Object.keys(given?.env ?? {}).filter((name) => given?.env[name])
      found.push({
        server: server.name,
        variables: variables.sort(),
        leaked: [...run.secrets.withheldIn(texts), ...seenKeys],
      })
    }
    return found
  })
  const { name } = run.experiment
  const servers = Object.entries(results).flatMap(([arm, found]) => found.map((one) => ({ arm, ...one })))
  const leaks = servers
    .filter(({ leaked }) => leaked.length > 0)
    .map(
      ({ arm, server, leaked }) =>
        `The ${serverLabel(arm, server, name)} can see ${leaked.join(', ')}.\nGive it only the variables and headers that it needs, each by name.`,
    )
  const details = {
    planted: Object.keys({ ...run.secrets.canaries, ...canaries }),
    arms: Object.fromEntries(servers.map(({ arm, server, ...seen }) => [placeOf(arm, server, name), seen])),
  }
  return { problems: [...problems, ...leaks], notes: [], details }
}

/** What a server's process is given; null for a server that is not ours to start. */
async function findGiven(
  run: Run,
  open: OpenArm,
  server: OpenServer,
  canaries: Record<string, string>,
): Promise<z.infer<typeof givenSchema> | null> {
  if (server.endpoint.transport !== 'stdio') return server.listener?.command ?? null
  const file = join(open.workspace.root, `given-${server.name}.json`)
  const endpoint = { ...server.endpoint, command: process.execPath, args: ['-e', SPY, file, ...server.endpoint.args] }
  // One at a time, since an agent may give up at the first server that does not answer.
  const { cutShort } = await dryRun(run, { ...open, servers: [{ ...server, endpoint }], surface: {}, canaries })
  if (!existsSync(file)) {
    throw new Error(
      `The agent did not start the server's command. ${cutShort?.reason ?? 'It must do so before it yields "start".'}`,
    )
  }
  return givenSchema.parse(JSON.parse(readFileSync(file, 'utf8')))
}
