import { randomBytes } from 'node:crypto'
import type { ServiceContext } from 'vitest-trials'
import { startGitHub } from '#github-api'
import { Account } from '../provisioner/account.ts'
import { createApi } from '../provisioner/api.ts'

const OWNER = 'fernhill-survey'

// Fine-grained in form. For a classic token GitHub's server looks up the scopes, over HTTP with every request.
const mintToken = (): string => `github_pat_${randomBytes(24).toString('hex')}`

export interface StandIn {
  url: string
  account: Account
  agentToken: string
}

/** The loopback GitHub, with a token for each role. */
export async function startStandIn({ addSecret, onCleanup }: ServiceContext): Promise<StandIn> {
  const controllerToken = mintToken()
  const agentToken = mintToken()
  addSecret('GITHUB_CONTROLLER_TOKEN', controllerToken, { controller: true })
  addSecret('GITHUB_AGENT_TOKEN', agentToken)

  const writing = { contents: 'write', issues: 'write', pull_requests: 'write' } as const
  const { url, close } = await startGitHub({
    owner: OWNER,
    tokens: { [controllerToken]: { ...writing, administration: 'write' }, [agentToken]: writing },
  })
  onCleanup(close)
  return { url, account: new Account(createApi(url, controllerToken), OWNER, false), agentToken }
}
