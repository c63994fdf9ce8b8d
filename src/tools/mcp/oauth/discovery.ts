import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
  type FetchLike,
} from '@modelcontextprotocol/client'
import { UsageError } from '../../../system/errors.ts'
import { canonicalUrl } from './login-file.ts'

export interface ProtectedServer {
  url: string
  /** Those that it needs besides the token. */
  headers: Record<string, string>
  fetchFn: FetchLike
}

export interface Discovered {
  metadata: AuthorizationServerMetadata
  /** What a token is asked for. A server that has no metadata of its own gets no such parameter. */
  resource: string | undefined
  /** The scopes that the server asks for. */
  scope: string | undefined
}

const PING = JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' })

/** Finds a server's authorization server. With `pinned`, no other is asked anything. */
export async function discover(server: ProtectedServer, pinned?: string): Promise<Discovered> {
  const { url, fetchFn } = server
  const name = canonicalUrl(url)
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(await readChallenge(server))
  const own = await discoverOAuthProtectedResourceMetadata(name, { resourceMetadataUrl }, fetchFn).catch((error) => {
    // Servers of March 2025 have no such document, and are their own authorization server.
    if (error instanceof TypeError) throw error
    return undefined
  })
  if (own && !checkResourceAllowed({ requestedResource: url, configuredResource: own.resource })) {
    throw new UsageError(
      `${name} asks for a token for another server, ${own.resource}. Use that address if it is the one you mean.`,
    )
  }
  const named = own?.authorization_servers?.length ? own.authorization_servers : [pinned ?? new URL(url).origin]
  const issuer = named.find((one) => pinned === undefined || one.replace(/\/$/, '') === pinned.replace(/\/$/, ''))
  if (issuer === undefined) {
    throw new UsageError(
      `${name} names ${named.join(' and ')} as its authorization server, but the issuer is pinned to ${pinned}. Nothing was sent there.\nIf you trust it, change the issuer.`,
    )
  }
  const metadata = await discoverAuthorizationServerMetadata(issuer, { fetchFn })
  if (!metadata) {
    throw new UsageError(
      `${name} does not seem to use OAuth: there is no authorization server's metadata at ${issuer}.\nCheck the address. If the server takes a fixed token, give it "bearer" or "headers".`,
    )
  }
  return { metadata, resource: own?.resource, scope: scope ?? (own?.scopes_supported?.join(' ') || undefined) }
}

/** What the server says to a request without a token. One on the older HTTP+SSE transport may guard only its stream. */
async function readChallenge({ url, headers, fetchFn }: ProtectedServer): Promise<Response> {
  const accept = 'application/json, text/event-stream'
  const posted = await fetchFn(url, {
    method: 'POST',
    headers: { ...headers, accept, 'content-type': 'application/json' },
    body: PING,
  })
  return posted.status === 401 ? posted : fetchFn(url, { headers: { ...headers, accept } })
}
