import { randomBytes } from 'node:crypto'
import type { ServiceContext } from 'vitest-trials'
import type { Account } from '../../provisioner/account.ts'
import type { Api } from '../../provisioner/api.ts'
import { SANDBOX_KIND, sandboxName } from '../../provisioner/names.ts'
import { makeOnce, waitFor } from '../../provisioner/patience.ts'
import type { Address } from '../../provisioner/repository.ts'
import { hasStatus, isRateLimit } from '../../provisioner/status.ts'
import { AGENT, CONTROLLER } from './tokens.ts'

// A fine-grained token does not say what it may do. GitHub checks permission before it reads a body, so a write with
// an empty one tells: 403 without the permission, 422 with it, and nothing is made either way.

const PROBES = {
  Contents: { read: 'GET /repos/{owner}/{repo}/commits', write: 'POST /repos/{owner}/{repo}/git/refs' },
  Issues: { read: 'GET /repos/{owner}/{repo}/issues', write: 'POST /repos/{owner}/{repo}/issues' },
  'Pull requests': { read: 'GET /repos/{owner}/{repo}/pulls', write: 'POST /repos/{owner}/{repo}/pulls' },
}

export interface Role {
  api: Api
  level: 'read' | 'write'
}

/** Stops the run when a token lacks a permission. Those on a repository can be tried only on one, so one is made. */
export async function checkPermissions(
  account: Account,
  agent: Role | null,
  claim: ServiceContext['claim'],
): Promise<void> {
  if (!(await isAllowed(account.api, () => account.post({ name: '' })))) {
    throw new Error(`${CONTROLLER} may not make repositories under ${account.login}. It needs Administration: write.`)
  }
  const address = { owner: account.login, repo: sandboxName(randomBytes(12).toString('hex'), 'probe') }
  const release = claim(SANDBOX_KIND, `${address.owner}/${address.repo}`)
  let problems: string[]
  try {
    await account.create(address.repo, 'Checks the tokens before a run')
    problems = [
      ...(await findProblems(CONTROLLER, { api: account.api, level: 'write' }, address)),
      ...(agent ? await findProblems(AGENT, agent, address) : []),
    ]
  } finally {
    await removeProbe(account, address)
    release()
  }
  if (problems.length > 0) throw new Error(problems.join('\n'))
}

async function findProblems(name: string, { api, level }: Role, address: Address): Promise<string[]> {
  try {
    await waitFor(api, address.repo, () => api.request('GET /repos/{owner}/{repo}', address))
  } catch (error) {
    const reason = error instanceof Error ? error.message : error
    return [`${name} cannot see a new private repository of ${address.owner}. Give it all repositories. (${reason})`]
  }
  const missing: string[] = []
  for (const [permission, routes] of Object.entries(PROBES)) {
    if (!(await isAllowed(api, () => api.request(routes[level], address)))) missing.push(`${permission}: ${level}`)
  }
  return missing.length > 0 ? [`${name} lacks ${missing.join(', ')}.`] : []
}

function isAllowed(api: Api, probe: () => Promise<unknown>): Promise<boolean> {
  return makeOnce(api, () =>
    probe().then(
      () => true,
      (error) => {
        if (isRateLimit(error)) throw error
        // A missing body can be a 400 too, and the git database answers 409 while the repository is empty.
        if (hasStatus(error, 400, 409, 422)) return true
        if (hasStatus(error, 403, 404)) return false
        throw error
      },
    ),
  )
}

async function removeProbe(account: Account, address: Address): Promise<void> {
  await account.delete(address).catch((cause) => {
    throw new Error(
      `${CONTROLLER} could not delete ${address.owner}/${address.repo}, so every sandbox would stay behind. It needs Administration: write, and the owner must allow deleting.\nThen run: TRIALS_GITHUB=live npx vitest-trials sweep github --delete`,
      { cause },
    )
  })
}
