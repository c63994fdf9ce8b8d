import { defineSandbox, type SetupContext } from 'vitest-trials'
import { github } from '../github.ts'
import { awaitDefaultLabels } from './labels.ts'
import { isSandbox, SANDBOX_KIND, sandboxName } from './names.ts'
import type { Repository } from './repository.ts'

export const repositories = defineSandbox({
  kind: SANDBOX_KIND,
  list: ({ use }) => use(github).account.listSandboxes(),
  delete: (id, { use }) => {
    const [owner = '', repo = ''] = id.split('/')
    return use(github).account.delete({ owner, repo })
  },
})

export interface Contents {
  description?: string
  /** By path. */
  files: Record<string, string>
}

/** Makes the trial's private repository. It is deleted after the trial, however far its making got. */
export async function createRepository(context: SetupContext, taskId: string, contents: Contents): Promise<Repository> {
  const { account } = context.use(github)
  const repo = sandboxName(`${taskId}:${context.seed}`, context.armHash)
  const address = { owner: account.login, repo }
  const id = `${address.owner}/${repo}`

  // Before the claim, or a failure of this very request would have somebody else's repository deleted.
  const existing = await account.find(address)
  const claim = context.claim(repositories, id)
  const isOurLeftover = existing !== null && claim.isLeftover && isSandbox(existing)
  if (isOurLeftover) await account.free(address)

  const isFree = existing === null || isOurLeftover
  const repository = isFree && (await account.create(repo, contents.description ?? 'Tools for survey data'))
  if (!repository) {
    claim.disown()
    throw new Error(
      `${id} exists already, and the ledger does not show it as this trial's leftover.\nList leftovers with: TRIALS_GITHUB=live npx vitest-trials sweep github`,
    )
  }
  await repository.addFiles(contents.files)
  await awaitDefaultLabels(repository)
  return repository
}
