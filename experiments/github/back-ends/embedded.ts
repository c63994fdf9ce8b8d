import { createRequire } from 'node:module'
import type { ServiceContext } from 'vitest-trials'
import type { BackEnd } from './back-end.ts'
import { startStandIn } from './stand-in.ts'

/** The loopback GitHub, and the stand-in MCP server on both transports. */
export async function startEmbedded(context: ServiceContext): Promise<BackEnd> {
  const { url, account, agentToken } = await startStandIn(context)
  const server = createRequire(import.meta.url).resolve('#github-server')
  context.note(
    "GitHub and its MCP server were both stand-ins on loopback: no figure here is one of GitHub's own server or of github.com.",
    { report: true },
  )
  const env = { GITHUB_HOST: url }
  return {
    account,
    stdio: () => ({
      command: process.execPath,
      args: [server, 'stdio'],
      env: { ...env, GITHUB_PERSONAL_ACCESS_TOKEN: agentToken },
    }),
    http: (port) => ({
      command: process.execPath,
      args: [server, 'http', '--port', String(port)],
      env,
      bearer: agentToken,
    }),
  }
}
