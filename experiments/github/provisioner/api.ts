import { Octokit } from '@octokit/core'
import { paginateRest } from '@octokit/plugin-paginate-rest'

const Client = Octokit.plugin(paginateRest)

export type Api = InstanceType<typeof Client>

/** A client for GitHub's REST API. */
export function createApi(baseUrl: string, token: string): Api {
  const api = new Client({ baseUrl, auth: token, userAgent: 'vitest-trials' })
  api.hook.before('request', ({ headers }) => {
    headers['x-github-api-version'] = '2022-11-28'
  })
  return api
}
