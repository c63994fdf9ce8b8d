import { relative, resolve, sep } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Client, Tool } from '@modelcontextprotocol/client'
import { UsageError } from '../../errors/errors.ts'
import { askServers } from '../../gates/on-arms.ts'
import { withRun } from '../../run/launch.ts'
import type { Run } from '../../run/run.ts'
import { plural } from '../../text/format.ts'
import { armsIn, LEAVE_OUT, planWithoutTrials, toId } from './arms.ts'
import { findSafeCall, isReadOnly, type SafeCall, type Starter } from './starter.ts'
import { EXPERIMENT_FILE, fromConfigTemplate } from './templates.ts'

interface Surveyed {
  arm: string
  tools: Tool[]
  call: SafeCall
}

/** Starts the servers of an MCP config and lists their tools. Returns an experiment on them, and what to tell the user. */
export async function surveyConfig(
  path: string,
  wanted: string[] | undefined,
  root: string,
): Promise<{ code: string; lines: string[] }> {
  const file = resolve(root, path)
  const arms = armsIn(file, wanted)
  if (arms.length === 0) throw new UsageError(`Every server in ${path} is disabled. Name one with --server.`)
  const servers = await withRun(planWithoutTrials(file, arms, root), surveyServers)

  const catalogs = new Set(servers.map(({ tools }) => String(tools.map(({ name }) => name).sort())))
  const url = relative(resolve(root, EXPERIMENT_FILE, '..'), file)
    .split(sep)
    .map(encodeURIComponent)
    .join('/')
  return {
    code: fromConfigTemplate(url, arms, startersFor(servers), catalogs.size === 1 ? 'shared' : 'own'),
    lines: servers.map(({ arm, tools }) => {
      const labels = tools.map((tool) => (isReadOnly(tool) ? `${tool.name} (read-only)` : tool.name))
      return `Arm "${arm}" has ${plural(tools.length, 'tool')}: ${labels.join(', ')}`
    }),
  }
}

/** One by one, so that each server first tries the tools that the earlier ones answered. */
async function surveyServers(run: Run): Promise<Surveyed[]> {
  const servers: Surveyed[] = []
  for (const arm of run.arms) {
    const answered = servers.map(({ call }) => call.tool)
    const { results, problems } = await askServers(run, [arm], (client) => surveyServer(client, answered))
    const found = results[arm.name]?.[run.experiment.name]
    if (!found) {
      const advice = run.arms.length > 1 ? ` ${LEAVE_OUT}` : ''
      throw new UsageError([...problems, `Nothing was written.${advice}`].join('\n'))
    }
    servers.push({ arm: arm.name, ...found })
  }
  return servers
}

async function surveyServer(client: Client, preferred: string[]): Promise<Omit<Surveyed, 'arm'>> {
  const { tools } = await client.listTools()
  const call = await findSafeCall(client, tools, preferred)
  if (call) return { tools, call }
  throw new Error(
    `None of its tools is read-only and answers to sample arguments: ${tools.map(({ name }) => name).join(', ')}\nRun init without --from, and put fromConfig() and a task of your own in the example.`,
  )
}

/** Arms that answered the same call share a task. */
function startersFor(servers: Surveyed[]): Starter[] {
  const starters: Starter[] = []
  for (const { arm, call } of servers) {
    const same = starters.find(({ tool, input }) => isDeepStrictEqual({ tool, input }, call))
    const id = `call_${toId(call.tool)}${starters.length > 0 ? `_on_${arm}` : ''}`.slice(0, 80)
    if (same) same.arms.push(arm)
    else starters.push({ ...call, id, arms: [arm] })
  }
  return starters
}
