import {
  exchangeAuthorization,
  type FetchLike,
  registerClient,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client'
import { describeError, UsageError } from '../../system/errors.ts'
import type { Discovered } from '../../tools/mcp/oauth/discovery.ts'
import type { Login } from '../../tools/mcp/oauth/login-file.ts'
import { readToken, splitScopes } from '../../tools/mcp/oauth/token.ts'
import type { Callback } from './callback.ts'

interface Authorization extends Discovered {
  /** Undefined for one that is to be registered. */
  client: Login['client'] | undefined
  callback: Callback
  fetchFn: FetchLike
  /** Sends the user to this page. */
  visit(page: URL): void
}

/** The authorization-code flow, with PKCE. */
export async function authorize(asked: Authorization): Promise<Pick<Login, 'client' | 'token' | 'refreshToken'>> {
  const { metadata, resource, callback, fetchFn } = asked
  const { issuer } = metadata
  const offline = metadata.scopes_supported?.filter((name) => name === 'offline_access' && asked.scope) ?? []
  const scope = [...new Set([...splitScopes(asked.scope), ...offline])].join(' ') || undefined
  const client = asked.client ?? (await register({ ...asked, scope }))
  const shared = { metadata, clientInformation: client, resource }
  const starting = { ...shared, scope, state: callback.state, redirectUrl: callback.url }
  const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, starting)
  // A program is started with it, which would open a file or another program as gladly.
  if (!/^https?:$/.test(authorizationUrl.protocol)) throw new UsageError(`The login page of ${issuer} is no web page.`)
  asked.visit(authorizationUrl)

  const query = await callback.wait()
  const [authorizationCode, iss] = [query.get('code'), query.get('iss') ?? undefined]
  if (authorizationCode === null) {
    validateAuthorizationResponseIssuer({ iss, expectedIssuer: issuer, issParameterSupported: false })
    const reason = [query.get('error') ?? 'no code came back', query.get('error_description')].filter(Boolean)
    throw new UsageError(`${issuer} did not grant the login (${reason.join(': ')}). Nothing was stored.`)
  }
  const askedAt = Date.now()
  const exchanging = { ...shared, authorizationCode, iss, codeVerifier, redirectUri: callback.url, fetchFn }
  const response = await exchangeAuthorization(issuer, exchanging)
  return { client, token: readToken(response, askedAt, scope), refreshToken: response.refresh_token }
}

async function register({ metadata, callback, scope, fetchFn }: Authorization): Promise<Login['client']> {
  const methods = metadata.token_endpoint_auth_methods_supported ?? ['none']
  const clientMetadata = {
    client_name: 'vitest-trials',
    application_type: 'native',
    redirect_uris: [callback.url],
    response_types: ['code'],
    grant_types: ['authorization_code', 'refresh_token'],
    token_endpoint_auth_method:
      ['client_secret_basic', 'client_secret_post'].find(
        (method) => !methods.includes('none') && methods.includes(method),
      ) ?? 'none',
  }
  const registered = await registerClient(metadata.issuer, { metadata, clientMetadata, scope, fetchFn }).catch(
    (error) => {
      throw new UsageError(
        `${metadata.issuer} did not register a client. ${describeError(error)}\nRegister one there with the redirect http://localhost:PORT/callback, and pass: --client-id ID --callback-port PORT`,
      )
    },
  )
  const { client_id, client_secret, token_endpoint_auth_method } = registered
  return { client_id, client_secret, token_endpoint_auth_method }
}
