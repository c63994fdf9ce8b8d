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

/** Reads a repository without search, whose index lags. */
export async function takeSnapshot(repository: Repository): Promise<Snapshot> {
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

/** Null when the branch has no such file. */
export async function readFile({ api, address }: Repository, path: string, ref: string): Promise<string | null> {
  const found = await orMissing(api.request('GET /repos/{owner}/{repo}/contents/{path}', { ...address, path, ref }))
  return found && 'content' in found.data ? Buffer.from(found.data.content ?? '', 'base64').toString() : null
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
