import type { Client } from '@modelcontextprotocol/client'
import { groups } from 'd3-array'
import type { Experiment } from '../definition/experiment.ts'
import { serverLabel } from '../mcp/surface.ts'
import { selectedArms } from '../run/plan.ts'
import type { Run } from '../run/run.ts'
import { placeOf } from './catalogs.ts'
import type { Findings } from './gate.ts'
import { askServers } from './on-arms.ts'

const LISTING = 'tools/list'

/** Shows that each server answers an authenticated call with no person at hand. */
export async function checkAuth(run: Run): Promise<Findings> {
  const { authCheck, name } = run.experiment
  const { results, problems } = await askServers(run, selectedArms(run), (client) => call(client, authCheck))
  const tried = Object.entries(results).flatMap(([arm, byServer]) =>
    Object.entries(byServer).map(([server, answer]) => ({ arm, server, ...answer })),
  )
  const lacking = groups(tried, ({ arm }) => arm)
    .filter(([, servers]) => authCheck && servers.every(({ called }) => called === LISTING))
    .map(
      ([arm, servers]) =>
        `Arm "${arm}": authCheck names "${authCheck?.tool}", which the server lacks. It has: ${servers.flatMap(({ tools }) => tools).join(', ')}`,
    )
  const listedOnly = tried.filter(({ called }) => called === LISTING)
  const why = authCheck
    ? `The authCheck tool is not on the ${listedOnly.map(({ arm, server }) => serverLabel(arm, server, name)).join(' or the ')}`
    : 'No authCheck is declared'
  return {
    problems: [...problems, ...lacking],
    notes:
      listedOnly.length === 0 ? [] : [`${why}, so only listing tools was tried. Some servers list them for any token.`],
    details: {
      succeeded: Object.fromEntries(tried.map(({ arm, server, called }) => [placeOf(arm, server, name), called])),
    },
  }
}

/** The result is left out of the evidence, since it often describes the user. */
async function call(client: Client, authCheck: Experiment['authCheck']): Promise<{ called: string; tools: string[] }> {
  const tools = (await client.listTools()).tools.map(({ name }) => name)
  if (!authCheck || !tools.includes(authCheck.tool)) return { called: LISTING, tools }
  const { tool, input = {} } = authCheck
  const result = await client.callTool({ name: tool, arguments: input })
  if (!result.isError) return { called: tool, tools }
  const text = result.content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n')
  throw new Error(
    `${tool} failed: ${text}\nCheck the server's token. It must work with no person at hand, so browser OAuth cannot.`,
  )
}
