import { SIGN_IN } from '../../core/endpoint.ts'
import type { Experiment } from '../../core/experiment.ts'
import { hasOwnServer } from '../../core/resolved.ts'
import { listSome } from '../../system/text/format.ts'
import { type JsonObject, objectIn } from '../../system/text/json.ts'
import { callTool, withClient } from '../../tools/mcp/client.ts'
import { type Exchange, resultOf } from '../../tools/mcp/exchanges.ts'
import { textOf } from '../../tools/mcp/results.ts'
import { serverLabel } from '../../tools/mcp/surface.ts'
import type { Run } from '../run/run.ts'
import { placeOf } from './catalogs.ts'
import type { Findings } from './gate.ts'
import { onArms } from './on-arms.ts'
import type { Survey, SurveyedServer, Surveys } from './survey.ts'
import { selectedSurveys } from './survey.ts'

const LISTING = 'tools/list'

type AuthCheck = NonNullable<Experiment['authCheck']>

/** Shows that each server answers an authenticated call with no person at hand. The result often describes the user, so it is not kept. */
export async function checkAuth(run: Run, all: Surveys): Promise<Findings> {
  const { authCheck, name } = run.experiment
  const surveys = selectedSurveys(run, all)
    .filter(({ arm }) => hasOwnServer(arm))
    .map((survey) => ({ ...survey, servers: survey.servers.filter(({ confinement }) => !confinement) }))
  const hasCheck = (server: SurveyedServer): boolean => toolsOf(server).includes(authCheck?.tool ?? '')
  const problems: string[] = []
  for (const survey of surveys) {
    if (!authCheck) break
    const { arm, servers } = survey
    if (!servers.some(hasCheck)) {
      const tools = listSome(servers.flatMap(toolsOf), 50)
      problems.push(`Arm "${arm.name}": authCheck names "${authCheck.tool}", which the server lacks. It has: ${tools}`)
    }
    for (const server of servers.filter(hasCheck)) {
      const failure = await findFailure(run, survey, server.name, authCheck)
      const label = serverLabel(arm.name, server.name, name)
      if (failure !== null) problems.push(`On the ${label}, ${authCheck.tool} failed: ${failure}\n${SIGN_IN}`)
    }
  }

  const tried = surveys.flatMap(({ arm, servers }) =>
    servers.map((server) => ({
      place: placeOf(arm.name, server.name, name),
      label: serverLabel(arm.name, server.name, name),
      grant: server.grant,
      called: authCheck && hasCheck(server) ? authCheck.tool : LISTING,
    })),
  )
  const listedOnly = tried.filter(({ called }) => called === LISTING)
  const why = authCheck
    ? `The authCheck tool is not on the ${listedOnly.map(({ label }) => label).join(' or the ')}`
    : 'No authCheck is declared'
  const granted = tried.flatMap(({ grant, ...server }) => (grant ? { ...server, grant } : []))
  return {
    problems,
    notes: [
      ...granted.map(
        ({ label, grant }) =>
          `The ${label} is reached with a token from ${grant.issuer}. Scopes: ${grant.scopes.join(' ') || 'none named'}.`,
      ),
      ...(listedOnly.length === 0
        ? []
        : [`${why}, so only listing tools was tried. Some servers list them for any token.`]),
    ],
    details: {
      succeeded: Object.fromEntries(tried.map(({ place, called }) => [place, called])),
      grants: Object.fromEntries(granted.map(({ place, grant }) => [place, grant])),
    },
  }
}

function toolsOf({ introduction }: SurveyedServer): string[] {
  return introduction?.tools.map(({ name }) => name) ?? []
}

async function findFailure(
  run: Run,
  { arm, session }: Survey,
  server: string,
  check: AuthCheck,
): Promise<string | null> {
  const made = session.witnessed.exchanges.findLast(
    ({ request, method }) => request.server === server && method === 'tools/call',
  )
  if (made) return describeFailure(made)
  // The agent plays no scripts, or will not call this tool.
  const alone = { ...arm, servers: Object.fromEntries(Object.entries(arm.servers).filter(([name]) => name === server)) }
  const { results, problems } = await onArms(run, [alone], ({ servers, workspace }) => {
    const caller = { workspace, hooks: arm.tap, capabilities: arm.agent.capabilities ?? {} }
    return Promise.all(
      servers.map((open) =>
        withClient(run, { ...caller, server: open }, (client) => callTool(client, check.tool, check.input)),
      ),
    )
  })
  return problems[0] ?? describeToolError(results[arm.name]?.[0] ?? {})
}

function describeFailure(exchange: Exchange): string | null {
  const result = resultOf(exchange)
  if (result) return describeToolError(result)
  const { message } = objectIn(exchange.response?.message.error)
  return String(message ?? `it ${exchange.failure?.reason ?? 'did not answer'}`)
}

function describeToolError(result: JsonObject): string | null {
  return result.isError === true ? textOf(result) : null
}
