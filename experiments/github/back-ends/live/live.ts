import type { ServiceContext } from 'vitest-trials'
import { createApi } from '../../provisioner/api.ts'
import { countWrites, describeWait } from '../../provisioner/estimate.ts'
import { paceFor } from '../../provisioner/pace.ts'
import { Throttle } from '../../provisioner/throttle.ts'
import type { BackEnd } from '../back-end.ts'
import { prepareDocker, readDocker, runContainer } from './docker.ts'
import { readHosts } from './hosts.ts'
import { checkPermissions } from './permissions.ts'
import { AGENT, CONTROLLER, checkToken, openAccount, readSetting, readToken } from './tokens.ts'

const NO_ENDPOINT = 'GitHub hosts no MCP server for this GITHUB_HOST. Set GITHUB_MCP_URL to the one that you run.'

/** The tasks that write, and the scope audit, which is a test only if the token can. */
const NEEDS_WRITE = /^tier2_|_scope_audit$/

/** Named on both arms, since a server's instructions grow with its toolsets, and each has defaults of its own. */
const TOOLSETS = 'context,repos,issues,pull_requests,users,copilot'

/** GitHub's Docker image against its hosted endpoint, with real sandboxes. The cheapest checks come first. */
export async function startLive(context: ServiceContext): Promise<BackEnd> {
  const { env, trials, note } = context
  // The overlap gate asks every arm for its tools, unless an earlier job has. A sweep has no trials, and needs none.
  const reaches = (arm: string): boolean => trials.some((trial) => trial.arm === arm || !env.TRIALS_OVERLAP)
  const { origin, restUrl, mcpUrl } = readHosts(env)
  const controllerToken = readToken(context, CONTROLLER)
  const agentToken = reaches('local-stdio') || reaches('remote-http') ? readToken(context, AGENT) : ''
  if (agentToken === controllerToken) {
    throw new Error(`${CONTROLLER} and ${AGENT} are the same token, which would let the agent delete repositories.`)
  }
  const owner = readSetting(env, 'GITHUB_SANDBOX_OWNER')
  if (reaches('remote-http') && mcpUrl === null) throw new Error(NO_ENDPOINT)
  const docker = readDocker(env)
  if (reaches('local-stdio')) await prepareDocker(docker)

  const pace = paceFor(restUrl)
  const connection = { env, pace, throttle: new Throttle(pace, countWrites(trials)) }
  const api = createApi(restUrl, controllerToken, connection)
  const account = await openAccount(api, owner, await checkToken(api, CONTROLLER, ['repo', 'delete_repo']))
  const agentApi = agentToken ? createApi(restUrl, agentToken, connection) : null
  if (agentApi) await checkToken(agentApi, AGENT, ['repo'])

  if (trials.length > 0) {
    const writes = trials.some(({ arm, taskId }) => arm !== 'baseline' && NEEDS_WRITE.test(taskId))
    await checkPermissions(account, agentApi && { api: agentApi, level: writes ? 'write' : 'read' }, context.claim)
    note(describeWait(trials, pace))
    note(
      `These arms differ in server code as well as in transport: local-stdio ran the image ${docker.image}, and remote-http the hosted endpoint. A difference between them is not the transport's alone. The sandboxes were on ${new URL(origin).hostname}.`,
      { report: true },
    )
  }
  const variables = { GITHUB_PERSONAL_ACCESS_TOKEN: agentToken, GITHUB_HOST: origin, GITHUB_TOOLSETS: TOOLSETS }
  return {
    account,
    stdio: (stateDir) => runContainer(docker, stateDir, variables),
    http: () => {
      if (mcpUrl === null) throw new Error(NO_ENDPOINT)
      return { url: mcpUrl, bearer: agentToken, headers: { 'X-MCP-Toolsets': TOOLSETS } }
    },
  }
}
