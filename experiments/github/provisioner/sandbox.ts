import { defineSandbox, type SetupContext } from 'vitest-trials'
import { github } from '../github.ts'
import { Repository } from './repository.ts'
import { hasStatus, orMissing } from './status.ts'

const PREFIX = 'vitest-trials-'

/** Ends the description of every sandbox. A repository is ours only when it has both this and the prefix. */
export const MARKER = '[vitest-trials sandbox]'

export const repositories = defineSandbox({
  kind: 'github-repository',
  list: async ({ use }) => {
    const { api, owner } = use(github)
    const all = await api.paginate('GET /user/repos', { per_page: 100 })
    return all
      .filter(
        ({ full_name, description }) => full_name.startsWith(`${owner}/${PREFIX}`) && description?.endsWith(MARKER),
      )
      .map(({ full_name }) => full_name)
  },
  delete: async (id, { use }) => {
    const [owner = '', repo = ''] = id.split('/')
    await orMissing(use(github).api.request('DELETE /repos/{owner}/{repo}', { owner, repo }))
  },
})

export interface Contents {
  description?: string
  /** By path. They take the place of the README that GitHub starts a repository with. */
  files: Record<string, string>
}

/** Makes the trial's private repository. It is deleted after the trial, however far its making got. */
export async function createRepository(context: SetupContext, taskId: string, contents: Contents): Promise<Repository> {
  const { api, owner } = context.use(github)
  const repo = `${PREFIX}${taskId.replaceAll('_', '-')}-${context.seed.slice(0, 8)}-${context.armHash}`
  const description = `${contents.description ?? 'A practice project'} ${MARKER}`

  const claim = context.claim(repositories, `${owner}/${repo}`)
  const { data } = await api
    .request('POST /user/repos', { name: repo, description, private: true, auto_init: true })
    .catch((error) => {
      if (!hasStatus(error, 422)) throw error
      claim.disown()
      throw new Error(`${owner}/${repo} exists already. Another run with the same seed may be using it.`, {
        cause: error,
      })
    })
  const repository = new Repository(api, { owner, repo }, data.default_branch)
  await repository.commit(repository.defaultBranch, 'Add the first files', contents.files)
  return repository
}
