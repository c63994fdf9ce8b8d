import type { ServiceContext } from 'vitest-trials'
import type { BackEnd } from './back-end.ts'
import { findBinary } from './binary.ts'
import { startStandIn } from './stand-in.ts'

/** GitHub's own server, one binary on both transports, against the loopback GitHub. */
export async function startOfficial(context: ServiceContext): Promise<BackEnd> {
  const { command, version } = await findBinary(context.env)
  const { url, account, agentToken } = await startStandIn(context)
  context.note(
    `Both arms ran GitHub's MCP server ${version}, with its default toolsets. GitHub itself was a stand-in on loopback, so times leave out the network and github.com.`,
    { report: true },
  )
  const env = confineTo(url)
  return {
    account,
    stdio: () => ({ command, args: ['stdio'], env: { ...env, GITHUB_PERSONAL_ACCESS_TOKEN: agentToken } }),
    http: (port) => ({
      command,
      // It listens on every interface unless told otherwise.
      args: ['http', '--listen-host', '127.0.0.1', '--port', String(port)],
      env,
      url: `http://127.0.0.1:${port}/`,
      bearer: agentToken,
    }),
  }
}

/**
 * As it starts, the server asks `raw.HOSTNAME` for a page. The name would go to the DNS, and the wait into the stdio
 * arm's start-up time. With the stand-in as the proxy for every other host, such a request is refused at once.
 */
export function confineTo(url: string): Record<string, string> {
  const proxies = { HTTP_PROXY: url, HTTPS_PROXY: url, http_proxy: url, https_proxy: url }
  return { GITHUB_HOST: url, ...proxies, NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1' }
}
