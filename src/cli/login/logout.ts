import type { FetchLike } from '@modelcontextprotocol/client'
import { readEnvironment } from '../../load/dotenv.ts'
import { describeError, UsageError } from '../../system/errors.ts'
import type { Redactor } from '../../system/secrets/redactor.ts'
import { secretsIn } from '../../system/secrets/settings.ts'
import { objectIn, parseJson } from '../../system/text/json.ts'
import { createOAuthFetch } from '../../tools/mcp/oauth/fetch.ts'
import { type Login, LoginFile } from '../../tools/mcp/oauth/login-file.ts'
import { indent, type Printout } from '../printout.ts'
import { findTarget, redacting } from './target.ts'

interface Options {
  server?: string
  all?: boolean
}

export function run(target: string | undefined, name: string | undefined, options: Options): Promise<Printout> {
  return redacting((redactor) => logOutOf(target, name, options, redactor))
}

async function logOutOf(
  target: string | undefined,
  name: string | undefined,
  options: Options,
  redactor: Redactor,
): Promise<Printout> {
  const env = readEnvironment(process.cwd())
  const stored = LoginFile.all(env)
  for (const secret of stored.flatMap(({ url }) => secretsIn({ url }))) redactor.add(secret.name, secret.value)
  const listing =
    stored.length === 0 ? 'No login is stored.' : ['Stored:', ...indent(stored.map(({ url }) => url))].join('\n')
  if ((target === undefined) !== Boolean(options.all)) {
    throw new UsageError(`Name one server, or pass --all. ${listing}`)
  }
  const named = target && LoginFile.of((await findTarget(target, name ?? options.server, env, redactor)).url, env)
  if (named && !named.exists) return { text: `There is no login for ${named.url}. ${listing}`, ok: true }
  const lines = await Promise.all((named ? [named] : stored).map((file) => logOut(file, createOAuthFetch(env))))
  return { text: lines.join('\n') || listing, ok: true }
}

async function logOut(file: LoginFile, fetchFn: FetchLike): Promise<string> {
  const login = await file.withLock(() => {
    const last = file.read()
    file.remove()
    return last
  })
  const removed = `Removed the login for ${file.url}`
  if (!login) return `${removed}.`
  return revoke(login, fetchFn).then(
    () => `${removed}, and revoked it at ${login.metadata.issuer}.`,
    (error) => `${removed}. It stays valid at ${login.metadata.issuer} until it expires: ${describeError(error)}`,
  )
}

/** RFC 7009, for which the SDK has no function. */
async function revoke({ metadata, client, token, refreshToken }: Login, fetchFn: FetchLike): Promise<void> {
  // The SDK leaves this field out of OpenID metadata.
  const openId = `${metadata.issuer.replace(/\/$/, '')}/.well-known/openid-configuration`
  const whole = 'revocation_endpoint' in metadata ? metadata : parseJson(await (await fetchFn(openId)).text())
  const endpoint = objectIn(whole).revocation_endpoint
  if (typeof endpoint !== 'string') throw new Error('it offers no way to revoke a token.')
  if (new URL(endpoint).protocol !== new URL(metadata.token_endpoint).protocol) {
    throw new Error('it takes revocations over another protocol than token requests.')
  }
  const { client_id, client_secret, token_endpoint_auth_method: method } = client
  const body = new URLSearchParams({ token: refreshToken ?? token.value, client_id })
  const headers = new Headers()
  if (client_secret && method === 'client_secret_post') body.set('client_secret', client_secret)
  else if (client_secret) headers.set('authorization', `Basic ${btoa(`${client_id}:${client_secret}`)}`)
  const { ok, status } = await fetchFn(endpoint, { method: 'POST', headers, body, redirect: 'manual' })
  if (!ok) throw new Error(`it answered HTTP ${status}.`)
}
