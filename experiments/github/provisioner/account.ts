import type { Api } from './api.ts'
import { isSandbox, isSandboxName, SANDBOX_RULE, sandboxDescription } from './names.ts'
import { makeOnce, waitFor } from './patience.ts'
import { type Address, Repository } from './repository.ts'
import { hasStatus, orMissing } from './status.ts'

interface Found {
  name: string
  description: string | null
  default_branch: string
}

/** The user or organisation that holds the sandboxes, as the controller token reaches it. */
export class Account {
  readonly api: Api
  readonly login: string
  readonly isOrganization: boolean

  constructor(api: Api, login: string, isOrganization: boolean) {
    this.api = api
    this.login = login
    this.isOrganization = isOrganization
  }

  async listSandboxes(): Promise<{ id: string; createdAt: string }[]> {
    const { api, login } = this
    // By name, so that a repository made between two pages cannot push another off them.
    const order = { per_page: 100, sort: 'full_name' } as const
    // `/users/{login}/repos` leaves out private repositories, even for their owner.
    const all = this.isOrganization
      ? await api.paginate('GET /orgs/{org}/repos', { org: login, ...order })
      : await api.paginate('GET /user/repos', { affiliation: 'owner', ...order })
    const ours = all.filter((repo) => repo.owner.login === login && isSandbox(repo))
    // A sandbox of unknown age counts as new, which the sweep spares.
    const times = new Map(ours.map((repo) => [repo.full_name, repo.created_at ?? new Date().toISOString()]))
    return [...times].map(([id, createdAt]) => ({ id, createdAt }))
  }

  async find(address: Address): Promise<Found | null> {
    return (await orMissing(this.api.request('GET /repos/{owner}/{repo}', address)))?.data ?? null
  }

  /** Sends the request that makes a repository. GitHub's default is a public one. */
  async post(fields: { name: string; description?: string }): Promise<Found> {
    const body = { ...fields, private: true }
    const { data } = this.isOrganization
      ? await this.api.request('POST /orgs/{org}/repos', { org: this.login, ...body })
      : await this.api.request('POST /user/repos', body)
    return data
  }

  /** Makes an empty private repository. Null when the name is taken. */
  async create(repo: string, description: string): Promise<Repository | null> {
    const address = { owner: this.login, repo }
    try {
      const make = () => this.post({ name: repo, description: sandboxDescription(description) })
      const made = await makeOnce(this.api, make, () => this.find(address))
      return new Repository(this.api, address, made.default_branch)
    } catch (error) {
      if (hasStatus(error, 422) && /already exists/.test(String(error))) return null
      throw error
    }
  }

  /** Succeeds when there is no such repository, and refuses one that is not a sandbox. */
  async delete(address: Address): Promise<void> {
    const found = await this.find(address)
    // One that reads do not show yet was made a moment ago, by the trial that is now giving it up.
    if (found ? !isSandbox(found) : !isSandboxName(address.repo)) {
      throw new Error(`${address.owner}/${address.repo} was left alone: ${SANDBOX_RULE}.`)
    }
    await orMissing(this.api.request('DELETE /repos/{owner}/{repo}', address))
  }

  /** Deletes a sandbox whose name is needed again. */
  async free(address: Address): Promise<void> {
    await this.delete(address)
    await waitFor(this.api, `${address.repo} as deleted`, async () => (await this.find(address)) === null)
  }
}
