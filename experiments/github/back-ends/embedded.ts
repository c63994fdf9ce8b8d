import { randomBytes } from 'node:crypto'
import type { ServiceContext } from 'vitest-trials'
import { startGitHub } from '../../../fixtures/github/api/index.ts'
import { bundleServer } from '../../../fixtures/github/mcp/bundle.ts'
import { createApi } from '../provisioner/api.ts'
import type { BackEnd } from './back-end.ts'

const OWNER = 'trials-lab'

const mintToken = (): string => `ghp_${randomBytes(18).toString('hex')}`

/** The loopback GitHub, and the stand-in MCP server on both transports. */
export async function startEmbedded({ stateDir, addSecret, onCleanup }: ServiceContext): Promise<BackEnd> {
  const controllerToken = mintToken()
  const agentToken = mintToken()
  addSecret('GITHUB_CONTROLLER_TOKEN', controllerToken, { controller: true })
  addSecret('GITHUB_AGENT_TOKEN', agentToken)

  const writing = { contents: 'write', issues: 'write', pull_requests: 'write' } as const
  const github = await startGitHub({
    owner: OWNER,
    tokens: { [controllerToken]: { ...writing, administration: 'write' }, [agentToken]: writing },
  })
  onCleanup(github.close)

  const server = await bundleServer(stateDir)
  const env = { GITHUB_HOST: github.url }
  return {
    api: createApi(github.url, controllerToken),
    owner: OWNER,
    stdio: {
      command: process.execPath,
      args: [server, 'stdio'],
      env: { ...env, GITHUB_PERSONAL_ACCESS_TOKEN: agentToken },
    },
    http: (port) => ({
      command: process.execPath,
      args: [server, 'http', '--port', String(port)],
      env,
      bearer: agentToken,
    }),
  }
}
