import type { ServiceContext } from 'vitest-trials'
import { Account } from '../../provisioner/account.ts'
import type { Api } from '../../provisioner/api.ts'
import { hasStatus, orMissing } from '../../provisioner/status.ts'

export const CONTROLLER = 'GITHUB_CONTROLLER_TOKEN'
export const AGENT = 'GITHUB_AGENT_TOKEN'

export function readSetting(env: ServiceContext['env'], name: string): string {
  const value = env[name]?.trim()
  if (value) return value
  throw new Error(`TRIALS_GITHUB=live needs ${name}. Set it in the environment, or in .env.`)
}

/** Reads a token, and has it redacted from then on. */
export function readToken({ env, addSecret }: ServiceContext, name: string): string {
  const token = readSetting(env, name)
  addSecret(name, token, { controller: name === CONTROLLER })
  if (/^[\w.-]+$/.test(token)) return token
  throw new Error(`${name} holds characters that no token has. Set it to the token alone, without "Bearer".`)
}

/** Returns the login that the token belongs to. Only a classic token says what it may do. */
export async function checkToken(api: Api, name: string, scopes: string[]): Promise<string> {
  const { data, headers } = await api.request('GET /user').catch((error) => {
    if (hasStatus(error, 401, 403) && !/rate limit/i.test(String(error))) {
      throw new Error(`GitHub rejected ${name}. It must be a personal access token that has not expired.`, {
        cause: error,
      })
    }
    throw new Error(`${name} could not be checked. Is GITHUB_HOST right, and within reach?`, { cause: error })
  })
  // Other kinds of token can send the header empty.
  const held = headers['x-oauth-scopes']?.match(/[\w:]+/g)
  const missing = held ? scopes.filter((scope) => !held.some((name) => name === scope)) : []
  if (missing.length > 0) throw new Error(`${name} is a classic token that lacks the scope ${missing.join(' and ')}.`)
  return data.login
}

export async function openAccount(api: Api, owner: string, controllerLogin: string): Promise<Account> {
  const found = (await orMissing(api.request('GET /users/{username}', { username: owner })))?.data
  if (!found) throw new Error(`GITHUB_SANDBOX_OWNER is "${owner}", which is no user or organisation on this host.`)
  const isOrganization = found.type === 'Organization'
  // The request that makes a user's repository names no user: it would land in the token's own account.
  if (!isOrganization && found.login !== controllerLogin) {
    throw new Error(
      `GITHUB_SANDBOX_OWNER is the user ${found.login}, but ${CONTROLLER} belongs to ${controllerLogin}.\nName that user, or an organisation.`,
    )
  }
  return new Account(api, found.login, isOrganization)
}
