import type { FetchLike } from '@modelcontextprotocol/client'
import { describeError } from '../../../system/errors.ts'
import type { Tap } from '../tap/tap.ts'

export const REQUEST_LIMIT_S = 15

/** A `fetch` that takes the tap's way, since Node's own knows neither the user's proxy nor their certificates. */
export function fetchThrough(tap: Tap): FetchLike {
  return async (target, init) => {
    const url = new URL(target)
    const limits = { startTimeoutS: REQUEST_LIMIT_S, callTimeoutS: REQUEST_LIMIT_S, alwaysLoad: false }
    const endpoint = { transport: 'http' as const, url: url.href, headers: {}, sse: false, ...limits }
    const losses: string[] = []
    const tapped = await tap.open({
      server: { name: 'oauth', endpoint, cwd: null, filter: { only: [], hidden: [] }, delayMs: 0 },
      hooks: undefined,
      onEntries: (entries) =>
        losses.push(...entries.flatMap((entry) => (entry.type === 'closed' && entry.error) || [])),
      onFault: (fault) => losses.push(fault),
    })
    const entrance = new URL('url' in tapped.endpoint ? tapped.endpoint.url : url)
    return fetchWhole(entrance, url, init)
      .finally(tapped.close)
      .catch((error) => {
        // To the SDK's discovery, any other kind of error means that the document does not exist.
        throw new TypeError(`${url.origin} did not answer: ${losses.at(-1) ?? describeError(error)}`)
      })
  }
}

/** Reads the body at once, as the tap is closed afterwards. An event stream would never end, and is left out. */
async function fetchWhole(entrance: URL, url: URL, init: RequestInit | undefined): Promise<Response> {
  const response = await fetch(entrance, { ...init, signal: AbortSignal.timeout(REQUEST_LIMIT_S * 1000) })
  const headers = new Headers(response.headers)
  const location = headers.get('location')
  if (location) headers.set('location', location.replace(`${entrance.origin}/`, `${url.origin}/`))
  const isStream = headers.get('content-type')?.includes('text/event-stream')
  const body = isStream ? await response.body?.cancel() : await response.text()
  return new Response(body || null, { status: response.status, headers })
}
