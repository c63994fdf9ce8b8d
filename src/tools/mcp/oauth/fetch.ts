import type { FetchLike } from '@modelcontextprotocol/client'
import { describeError } from '../../../system/errors.ts'
import { createFetch } from '../../../system/network/fetch.ts'
import type { Environment } from '../../../system/process/environment.ts'

export const REQUEST_LIMIT_S = 15

/** Reads each answer whole, within the limit. An event stream would never end, and is left out. */
export function createOAuthFetch(env: Environment): FetchLike {
  return async (url, init) => {
    const signal = AbortSignal.timeout(REQUEST_LIMIT_S * 1000)
    try {
      // Each has a connection of its own: a refresh token that is sent as the server closes an idle one may be lost.
      const response = await createFetch(env)(url, { ...init, signal })
      const isStream = response.headers.get('content-type')?.includes('text/event-stream')
      const body = isStream ? await response.body?.cancel() : await response.text()
      return new Response(body || null, response)
    } catch (error) {
      // To the SDK's discovery, any other kind of error means that the document does not exist.
      throw new TypeError(`${new URL(url).origin} did not answer: ${describeError(error)}`)
    }
  }
}
