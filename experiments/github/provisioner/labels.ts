import { sleep } from './pace.ts'
import type { Repository } from './repository.ts'
import { orMissing } from './status.ts'

const USUAL = 'bug,documentation,duplicate,enhancement,good first issue,help wanted,invalid,question,wontfix'.split(',')

/**
 * GitHub adds a repository's default labels some time after making it, which would look like the agent's doing.
 * An organisation can have its own set, or none, so any other set must stay the same for a while.
 */
export async function awaitDefaultLabels({ api, address }: Repository): Promise<void> {
  const { polls, pollMs } = api.pace
  let last = ''
  let repeats = 0
  for (let count = 0; count < polls; count++) {
    const labels = await orMissing(api.paginate('GET /repos/{owner}/{repo}/labels', { ...address, per_page: 100 }))
    const names = (labels ?? []).map(({ name }) => name)
    if (USUAL.every((name) => names.includes(name))) return
    repeats = labels && names.join() === last ? repeats + 1 : 0
    last = names.join()
    if (repeats >= (names.length > 0 ? 3 : polls / 3)) return
    await sleep(pollMs)
  }
  throw new Error(`The default labels of ${address.owner}/${address.repo} had not settled after ${polls} looks.`)
}
