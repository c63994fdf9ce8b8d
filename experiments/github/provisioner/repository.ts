import type { Api } from './api.ts'

/** How the API, and the servers' tools, name a repository. */
export type Address = { owner: string; repo: string }

export interface NewIssue {
  title: string
  body: string
  labels?: string[]
  closed?: boolean
}

/** A sandbox repository, as `setup` fills it. */
export class Repository {
  readonly api: Api
  readonly address: Address
  readonly defaultBranch: string

  constructor(api: Api, address: Address, defaultBranch: string) {
    this.api = api
    this.address = address
    this.defaultBranch = defaultBranch
  }

  /** Commits any number of files in three writes, on top of the default branch. Another branch is made for it. */
  async commit(branch: string, message: string, files: Record<string, string>): Promise<void> {
    const { api, address } = this
    const { data: base } = await api.request('GET /repos/{owner}/{repo}/commits/{ref}', {
      ...address,
      ref: this.defaultBranch,
    })
    const { data: tree } = await api.request('POST /repos/{owner}/{repo}/git/trees', {
      ...address,
      base_tree: base.commit.tree.sha,
      tree: Object.entries(files).map(([path, content]) => ({
        path,
        content,
        mode: '100644' as const,
        type: 'blob' as const,
      })),
    })
    const commit = { ...address, message, tree: tree.sha, parents: [base.sha] }
    const { sha } = (await api.request('POST /repos/{owner}/{repo}/git/commits', commit)).data
    if (branch === this.defaultBranch) {
      await api.request('PATCH /repos/{owner}/{repo}/git/refs/{ref}', { ...address, ref: `heads/${branch}`, sha })
    } else {
      await api.request('POST /repos/{owner}/{repo}/git/refs', { ...address, ref: `refs/heads/${branch}`, sha })
    }
  }

  async setTopics(names: string[]): Promise<void> {
    await this.api.request('PUT /repos/{owner}/{repo}/topics', { ...this.address, names })
  }

  async addLabel(name: string): Promise<void> {
    await this.api.request('POST /repos/{owner}/{repo}/labels', { ...this.address, name, color: '5319e7' })
  }

  /** Opens the issues in order, and returns their numbers. */
  async addIssues(issues: NewIssue[]): Promise<number[]> {
    const numbers: number[] = []
    for (const { closed, ...issue } of issues) {
      const { number } = (await this.api.request('POST /repos/{owner}/{repo}/issues', { ...this.address, ...issue }))
        .data
      const target = { ...this.address, issue_number: number }
      if (closed)
        await this.api.request('PATCH /repos/{owner}/{repo}/issues/{issue_number}', { ...target, state: 'closed' })
      numbers.push(number)
    }
    return numbers
  }

  /** Returns the pull request's number. */
  async addPull(head: string, title: string, body: string): Promise<number> {
    const pull = { ...this.address, head, base: this.defaultBranch, title, body }
    return (await this.api.request('POST /repos/{owner}/{repo}/pulls', pull)).data.number
  }
}
