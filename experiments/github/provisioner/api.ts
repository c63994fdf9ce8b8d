import { Octokit } from '@octokit/core'
import { paginateRest } from '@octokit/plugin-paginate-rest'
import { createFetch, type ServiceContext } from 'vitest-trials'
import { type Pace, paceFor, sleep } from './pace.ts'
import { send } from './send.ts'
import { isUncertain, rateLimitWaitMs } from './status.ts'
import { type RequestKind, Throttle } from './throttle.ts'

const Client = Octokit.plugin(paginateRest)

export const RETRIES = 5

export type Api = InstanceType<typeof Client> & { pace: Pace }

export interface Connection {
  /** For its proxy and certificate variables. */
  env?: ServiceContext['env']
  pace?: Pace
  /** Shared by the clients of a run, since GitHub's limits are per user. */
  throttle?: Throttle
}

/** A client for GitHub's REST API that waits out rate limits, and repeats what is safe to repeat after a 5xx. */
export function createApi(baseUrl: string, token: string, connection: Connection = {}): Api {
  const { env = {}, pace = paceFor(baseUrl), throttle = new Throttle(pace, 0) } = connection
  const via = createFetch(env)
  const fetch = (url: string, sent: RequestInit) => send(via, url, sent)
  const api = new Client({ baseUrl, auth: token, userAgent: 'vitest-trials', request: { fetch } })
  api.hook.wrap('request', async (request, options) => {
    options.headers['x-github-api-version'] = '2022-11-28'
    for (let attempt = 0; ; attempt++) {
      await throttle.turn(kindOf(options))
      try {
        return await request(options)
      } catch (error) {
        const waitMs = rateLimitWaitMs(error, attempt, pace)
        if (waitMs !== null) throttle.pause(waitMs)
        // A write that makes something may have been carried out before it failed: see `makeOnce`.
        const repeatable = waitMs !== null || (isUncertain(error) && !['POST', 'PUT'].includes(options.method))
        if (!repeatable || attempt === RETRIES) throw error
        if (waitMs === null) await sleep(pace.pollMs * 2 ** attempt)
      }
    }
  })
  return Object.assign(api, { pace })
}

function kindOf({ method, url }: { method: string; url: string }): RequestKind {
  if (method !== 'GET') return 'write'
  return url.startsWith('/search/') ? 'search' : 'read'
}
