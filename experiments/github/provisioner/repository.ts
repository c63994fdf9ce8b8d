import { isDeepStrictEqual } from 'node:util'
import type { Api } from './api.ts'
import { makeOnce, waitFor } from './patience.ts'
import { orMissing } from './status.ts'

/** How the API, and the servers' tools, name a repository. */
export type Address = { owner: string; repo: string }

export interface NewIssue {
  title: string
  body: string
  labels?: string[]
  closed?: boolean
}

/**
 * A sandbox repository, as `setup` fills it. Each method returns only when reads show its work, or an agent could be
 * failed for missing what was not there yet.
 */
export class Repository {
  readonly api: Api
  readonly address: Address
  readonly defaultBranch: string
  #lastNumber = 0

  constructor(api: Api, address: Address, defaultBranch: string) {
    this.api = api
    this.address = address
    this.defaultBranch = defaultBranch
  }

  /** One write a file. Unlike the git database, this works on an empty repository. */
  async addFiles(files: Record<string, string>): Promise<void> {
    const { api, address } = this
    for (const [path, text] of Object.entries(files)) {
      const file = { ...address, path, message: `Add ${path}`, content: Buffer.from(text).toString('base64') }
      const read = () => api.request('GET /repos/{owner}/{repo}/contents/{path}', { ...address, path })
      await makeOnce<unknown>(api, () => api.request('PUT /repos/{owner}/{repo}/contents/{path}', file), read)
      await waitFor(api, path, read)
    }
  }

  /** Starts a branch with one commit on top of the default branch, in three writes for any number of files. */
  async addBranch(branch: string, message: string, files: Record<string, string>): Promise<void> {
    const { api, address } = this
    const { data: base } = await waitFor(api, 'the default branch', () =>
      api.request('GET /repos/{owner}/{repo}/commits/{ref}', { ...address, ref: this.defaultBranch }),
    )
    const entries = Object.entries(files).map(
      ([path, content]) => ({ path, content, mode: '100644', type: 'blob' }) as const,
    )
    const { data: tree } = await makeOnce(api, () =>
      api.request('POST /repos/{owner}/{repo}/git/trees', {
        ...address,
        base_tree: base.commit.tree.sha,
        tree: entries,
      }),
    )
    const commit = { ...address, message, tree: tree.sha, parents: [base.sha] }
    const { sha } = (await makeOnce(api, () => api.request('POST /repos/{owner}/{repo}/git/commits', commit))).data
    const ref = { ...address, ref: `refs/heads/${branch}`, sha }
    const read = () => api.request('GET /repos/{owner}/{repo}/git/ref/{ref}', { ...address, ref: `heads/${branch}` })
    await makeOnce<unknown>(api, () => api.request('POST /repos/{owner}/{repo}/git/refs', ref), read)
    await waitFor(api, `the branch ${branch}`, read)
  }

  /** The servers show topics only through search, so this waits for the index. Nothing is graded through it. */
  async setTopics(names: string[]): Promise<void> {
    const { api, address } = this
    await makeOnce(api, () => api.request('PUT /repos/{owner}/{repo}/topics', { ...address, names }))
    await waitFor(api, 'the topics in its search index', async () => {
      const q = `repo:${address.owner}/${address.repo}`
      // Search answers 422 for a repository that it does not know yet.
      const found = await orMissing(api.request('GET /search/repositories', { q }), 422)
      return isDeepStrictEqual(found?.data.items[0]?.topics?.toSorted(), names.toSorted())
    })
  }

  async addLabel(name: string): Promise<void> {
    const { api, address } = this
    const read = () => api.request('GET /repos/{owner}/{repo}/labels/{name}', { ...address, name })
    const label = { ...address, name, color: '5319e7' }
    await makeOnce<unknown>(api, () => api.request('POST /repos/{owner}/{repo}/labels', label), read)
    await waitFor(api, `the label ${name}`, read)
  }

  /** Opens the issues in order, and returns their numbers. */
  async addIssues(issues: NewIssue[]): Promise<number[]> {
    const { api, address } = this
    const numbers: number[] = []
    for (const { closed, ...issue } of issues) {
      const number = await this.#open(() => api.request('POST /repos/{owner}/{repo}/issues', { ...address, ...issue }))
      const closing = { ...address, issue_number: number, state: 'closed' as const }
      if (closed) await makeOnce(api, () => api.request('PATCH /repos/{owner}/{repo}/issues/{issue_number}', closing))
      numbers.push(number)
    }
    await waitFor(api, 'the new issues, with their labels, in its list', async () => {
      const listed = await api.paginate('GET /repos/{owner}/{repo}/issues', { ...address, state: 'all', per_page: 100 })
      return issues.every(({ closed, labels = [] }, index) => {
        const issue = listed.find(({ number }) => number === numbers[index])
        return issue?.state === (closed ? 'closed' : 'open') && issue.labels.length === labels.length
      })
    })
    return numbers
  }

  /** Returns the pull request's number. */
  async addPull(head: string, title: string, body: string): Promise<number> {
    const { api, address } = this
    const pull = { ...address, head, base: this.defaultBranch, title, body }
    const number = await this.#open(() => api.request('POST /repos/{owner}/{repo}/pulls', pull))
    await waitFor(api, "the pull request's diff", async () => {
      const target = { ...address, pull_number: number }
      return (await api.request('GET /repos/{owner}/{repo}/pulls/{pull_number}/files', target)).data.length > 0
    })
    return number
  }

  /** Issues and pull requests are numbered in turn, so the next number shows whether a failed request made one. */
  async #open(make: () => Promise<{ data: { number: number } }>): Promise<number> {
    const { api, address } = this
    const expected = ++this.#lastNumber
    const { data } = await makeOnce(api, make, () =>
      api.request('GET /repos/{owner}/{repo}/issues/{issue_number}', { ...address, issue_number: expected }),
    )
    if (data.number === expected) return expected
    throw new Error(`GitHub gave the number ${data.number} where ${expected} was due: the sandbox holds a stray issue.`)
  }
}
