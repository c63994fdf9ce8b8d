import { relative, resolve, sep } from 'node:path'
import { chooseServers } from '../../load/config/mcp-config.ts'
import { UsageError } from '../../system/errors.ts'
import { excerpt, listSome, oneLine, plural, printable } from '../../system/text/format.ts'
import { experimentTemplate } from './experiment-template.ts'
import { readServers } from './servers.ts'
import { isWorking, type Surveyed, surveyServers } from './survey.ts'
import { EXPERIMENT_FILE, type Starter } from './templates.ts'

const MOST_TOOLS_SHOWN = 30

/** An experiment on the servers of an MCP config, and what to tell the user about them. */
export async function starterFromConfig(
  path: string,
  { server, compare = false }: { server?: string[]; compare?: boolean },
  root: string,
): Promise<Starter> {
  const file = resolve(root, path)
  const servers = await surveyServers(readServers(file, chooseServers(file, server)), root)
  const lines = servers.flatMap(describeServer)
  const working = servers.filter(isWorking)
  if (working.length === 0) {
    throw new UsageError(
      [...lines, 'No server started, so nothing was written. Fix one, and run this again.'].join('\n'),
    )
  }
  if (working.length > 1 && !compare) {
    lines.push('The agent gets these servers together, on one arm. To give each its own arm, init takes --compare.')
  }
  const url = relative(resolve(root, EXPERIMENT_FILE, '..'), file)
    .split(sep)
    .map(encodeURIComponent)
    .join('/')
  return { code: experimentTemplate(url, servers, compare), lines }
}

function describeServer(server: Surveyed): string[] {
  const label = `Server "${oneLine(server.name)}"`
  if (!isWorking(server)) return [`${label} is left out:`, printable(server.problem).replace(/^/gm, '  ')]
  const { tools, call, tried } = server
  if (tools.length === 0) return [`${label} has no tool that the agent can call. Its task has a gap, marked TODO.`]
  const names = tools.map(({ name, isReadOnly }) => (isReadOnly ? `${name} (read-only)` : name))
  const heading = oneLine(`${label} has ${plural(tools.length, 'tool')}: ${listSome(names, MOST_TOOLS_SHOWN)}`)
  if (call) return [heading]
  return [
    heading,
    ...tried.map(
      ({ tool, input, said }) => `  ${oneLine(`Tried ${tool} ${JSON.stringify(input)}`)}: ${excerpt(said, 300)}`,
    ),
    `  ${tried.length > 0 ? 'None of these worked' : 'No tool is known to be harmless, so none was called'}. Its task has a gap, marked TODO.`,
  ]
}
