import { ClientCredentialsProvider, fetchToken, OAuthError } from '@modelcontextprotocol/client'
import type { ClientCredentials } from '../../../core/server.ts'
import { type Discovered, discover, type ProtectedServer } from './discovery.ts'
import { canonicalUrl } from './login-file.ts'
import { FINAL_ERRORS, LapseError, readToken, type TokenSource } from './token.ts'

/** Tokens for a client that signs in by itself. */
export function clientCredentials(
  server: ProtectedServer,
  { clientId = '', clientSecret = '', issuer: pinned, scope: chosen }: ClientCredentials,
  protect: (name: string, value: string) => void,
): TokenSource {
  protect('client_secret', clientSecret)
  const subject = `The OAuth client "${clientId}" for ${canonicalUrl(server.url)}`
  const advise: TokenSource['advise'] = (scopes) =>
    scopes
      ? `Give its "oauth" the option scope: '${scopes.join(' ')}'`
      : 'Check its clientId, clientSecret and scope, and that it may use the client-credentials grant for this server.'
  // Found once, so that a server cannot send the secret elsewhere in the middle of a run.
  let found: Discovered | undefined
  return {
    subject,
    advise,
    issue: async () => {
      found ??= await discover(server, pinned)
      const { metadata, resource } = found
      const { issuer } = metadata
      const [scope, askedAt] = [chosen ?? found.scope, Date.now()]
      const provider = new ClientCredentialsProvider({ clientId, clientSecret, expectedIssuer: issuer })
      const asking = { metadata, resource, scope, fetchFn: server.fetchFn }
      const response = await fetchToken(provider, issuer, asking).catch((error) => {
        if (!(error instanceof OAuthError && FINAL_ERRORS.includes(error.code))) throw error
        throw new LapseError(`${subject} was refused by ${issuer} (${error.code}: ${error.message}).\n${advise()}`)
      })
      protect('access_token', response.access_token)
      return { ...readToken(response, askedAt, scope), issuer, isRenewable: true, isScopeChosen: chosen !== undefined }
    },
  }
}
