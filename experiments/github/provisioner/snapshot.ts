import { isDeepStrictEqual } from 'node:util'
import { sleep } from './pace.ts'
import { waitFor } from './patience.ts'
import type { Repository } from './repository.ts'
import { orMissing } from './status.ts'

export interface IssueState {
  number: number
  title: string
  body: string
  state: string
  labels: string[]
  assignees: string[]
  comments: string[]
  /** Null for an issue that is no pull request. */
  pull: { head: string; base: string } | null
}

/** All of a repository that an agent could change. */
export interface Snapshot {
  settings: { description: string | null; topics: string[]; private: boolean; archived: boolean; defaultBranch: string }
  /** By name: the head commit, and each file's blob hash by path. */
  branches: Record<string, { sha: string; files: Record<string, string> }>
  labels: { name: string; color: string; description: string | null }[]
  /** Issues and pull requests, by rising number. */
  issues: IssueState[]
}

/** What is left of a repository that the agent has deleted. */
const GONE: Snapshot = {
  settings: { description: null, topics: [], private: true, archived: false, defaultBranch: '' },
  branches: {},
  labels: [],
  issues: [],
}

export function isGone(snapshot: Snapshot): boolean {
  return snapshot === GONE
}

/** Reads a repository until it is what `isCurrent` waits for, and has stayed the same for a while. */
export function takeSnapshot(
  repository: Repository,
  isCurrent = (snapshot: Snapshot): boolean => !isGone(snapshot),
): Promise<Snapshot> {
  const { api, address } = repository
  return waitFor(api, `all that was written to ${address.owner}/${address.repo}`, async () => {
    const first = await readOnce(repository)
    if (!isCurrent(first)) return null
    await sleep(api.pace.quietMs)
    return isDeepStrictEqual(first, await readOnce(repository)) && first
  })
}

/** Without search, whose index lags the most. */
async function readOnce(repository: Repository): Promise<Snapshot> {
  const { api, address } = repository
  const found = await orMissing(api.request('GET /repos/{owner}/{repo}', address))
  if (!found) return GONE
  const { description, topics = [], archived, default_branch: defaultBranch } = found.data
  const labels = await api.paginate('GET /repos/{owner}/{repo}/labels', { ...address, per_page: 100 })
  return {
    settings: { description, topics: topics.toSorted(), private: found.data.private, archived, defaultBranch },
    branches: await readBranches(repository),
    labels: labels
      .map(({ name, color, description }) => ({ name, color, description }))
      .sort((a, b) => (a.name < b.name ? -1 : 1)),
    issues: await readIssues(repository),
  }
}

/** A file's text by its blob hash, which unlike a branch's name cannot lead to an older version. */
export async function readBlob({ api, address }: Repository, sha: string): Promise<string> {
  const { data } = await waitFor(api, `the file ${sha}`, () =>
    api.request('GET /repos/{owner}/{repo}/git/blobs/{file_sha}', { ...address, file_sha: sha }),
  )
  return Buffer.from(data.content, 'base64').toString()
}

async function readBranches({ api, address }: Repository): Promise<Snapshot['branches']> {
  const branches: Snapshot['branches'] = {}
  for (const { name, commit } of await api.paginate('GET /repos/{owner}/{repo}/branches', {
    ...address,
    per_page: 100,
  })) {
    const query = { ...address, tree_sha: commit.sha, recursive: 'true' }
    const { tree } = (await api.request('GET /repos/{owner}/{repo}/git/trees/{tree_sha}', query)).data
    const files = tree.filter(({ type }) => type === 'blob').map(({ path, sha }) => [path, sha])
    branches[name] = { sha: commit.sha, files: Object.fromEntries(files) }
  }
  return branches
}

/** GitHub's issue list lags behind writes. Numbers have no gaps, so each is read in turn until one is missing. */
async function readIssues({ api, address }: Repository): Promise<IssueState[]> {
  const issues: IssueState[] = []
  for (let number = 1; ; number++) {
    const target = { ...address, issue_number: number }
    const issue = (await orMissing(api.request('GET /repos/{owner}/{repo}/issues/{issue_number}', target)))?.data
    if (!issue) return issues
    const comments = await api.paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/comments', {
      ...target,
      per_page: 100,
    })
    const pull =
      issue.pull_request &&
      (await api.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', { ...address, pull_number: number })).data
    issues.push({
      number,
      title: issue.title,
      body: issue.body ?? '',
      state: issue.state,
      labels: issue.labels.map((label) => (typeof label === 'string' ? label : (label.name ?? ''))).sort(),
      assignees: (issue.assignees ?? []).map(({ login }) => login).sort(),
      comments: comments.map(({ body }) => body ?? ''),
      pull: pull ? { head: pull.head.ref, base: pull.base.ref } : null,
    })
  }
}
