import { relative, resolve, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { readEnvironment } from '../experiment/dotenv.ts'
import { UsageError } from '../experiment/errors.ts'
import { fromConfig } from '../experiment/from-config.ts'
import { planArms } from '../experiment/matrix.ts'
import { readConfigEntry, readMcpConfig } from '../experiment/mcp-config.ts'
import type { Plan } from '../experiment/plan.ts'
import { readSettings } from '../experiment/settings.ts'
import { visitArms } from '../gates/gate.ts'
import { withClient } from '../mcp/client.ts'
import { withRig } from '../run/with-rig.ts'
import { findSafeCall, isReadOnly, type Starter } from './starter.ts'
import { EXPERIMENT_FILE, fromConfigTemplate, type StarterArm } from './templates.ts'

const toId = (name: string): string =>
  name
    .replace(/[^\w-]+/g, '-')
    .slice(0, 60)
    .replace(/^[_-]+|[_-]+$/g, '') || 'server'

/** Starts the servers of an MCP config and lists their tools. Returns an experiment on them, and what to tell the user. */
export async function surveyConfig(
  path: string,
  wanted: string[] | undefined,
  root: string,
): Promise<{ code: string; lines: string[] }> {
  const file = resolve(root, path)
  const arms = nameArms(
    wanted ?? Object.keys(readMcpConfig(file)).filter((name) => !hint(() => readConfigEntry(file, name)).disabled),
  )
  if (arms.length === 0) throw new UsageError(`Every server in ${path} is disabled. Name one with --server.`)

  const starters: Starter[] = []
  const catalogs = await withRig(planFor(file, arms, root), async (rig) => {
    const found: { arm: string; tools: string[]; labels: string[] }[] = []
    // One by one, so that each server tries the tools that the earlier ones answered first.
    for (const arm of rig.plan.arms) {
      const { problems } = await visitArms(rig, [arm], async (_, { server, workspace }) => {
        if (!server) return
        await withClient(rig.guard, server.endpoint, workspace, async (client) => {
          const { tools } = await client.listTools()
          const call = await findSafeCall(
            client,
            tools,
            starters.map(({ tool }) => tool),
          )
          if (!call)
            throw new Error(
              `None of its tools is read-only and answers to sample arguments: ${tools.map(({ name }) => name).join(', ')}\nRun init without --from, and put fromConfig() and a task of your own in the example.`,
            )
          const shared = starters.find(({ tool, input }) => JSON.stringify({ tool, input }) === JSON.stringify(call))
          if (shared) shared.arms.push(arm.name)
          else
            starters.push({
              ...rig.secrets.redactor.json(call),
              id: `call_${toId(call.tool)}${starters.length > 0 ? `_on_${arm.name}` : ''}`.slice(0, 80),
              arms: [arm.name],
            })
          found.push({
            arm: arm.name,
            tools: tools.map(({ name }) => name).sort(),
            labels: tools.map((tool) => (isReadOnly(tool) ? `${tool.name} (read-only)` : tool.name)),
          })
        })
      })
      if (problems.length > 0)
        throw new UsageError(
          [
            ...problems,
            `Nothing was written.${arms.length > 1 ? ' To leave a server out, name the others with --server.' : ''}`,
          ].join('\n'),
        )
    }
    return found
  })

  const areAlike = new Set(catalogs.map(({ tools }) => tools.join())).size === 1
  const url = relative(resolve(root, EXPERIMENT_FILE, '..'), file)
    .split(sep)
    .map(encodeURIComponent)
    .join('/')
  return {
    code: fromConfigTemplate(url, arms, starters, areAlike ? 'shared' : 'own'),
    lines: catalogs.map(
      ({ arm, labels }) =>
        `Arm "${arm}" has ${labels.length} ${labels.length === 1 ? 'tool' : 'tools'}: ${labels.join(', ')}`,
    ),
  }
}

function hint<T>(read: () => T): T {
  try {
    return read()
  } catch (error) {
    throw error instanceof UsageError
      ? new UsageError(`${error.message}\nTo leave a server out, name the others with --server.`)
      : error
  }
}

function nameArms(servers: string[]): StarterArm[] {
  const taken = new Set(['baseline'])
  return [...new Set(servers)].map((server) => {
    let arm = toId(server)
    for (let suffix = 2; taken.has(arm.toLowerCase()); suffix++) arm = `${toId(server)}-${suffix}`
    taken.add(arm.toLowerCase())
    return { arm, server }
  })
}

/** A plan with the arms and no trials. */
function planFor(file: string, arms: StarterArm[], root: string): Plan {
  const experiment = {
    name: 'example',
    arms: Object.fromEntries(arms.map(({ arm, server }) => [arm, { server: fromConfig(pathToFileURL(file), server) }])),
    tasks: [],
  }
  const settings = readSettings(experiment, {}, 'init')
  const place = { file: resolve(root, EXPERIMENT_FILE), source: EXPERIMENT_FILE, packaged: false, root, runDir: root }
  return {
    ...place,
    experiment,
    env: readEnvironment(root),
    settings,
    arms: planArms(experiment, settings),
    trials: [],
  }
}
