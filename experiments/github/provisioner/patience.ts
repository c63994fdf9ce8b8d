import { type Api, RETRIES } from './api.ts'
import { sleep } from './pace.ts'
import { hasStatus, isUncertain, orMissing } from './status.ts'

// GitHub's reads lag behind its writes, and a write whose reply was a 5xx may still have happened.

type Look<T> = () => Promise<T | null | undefined | false>

/** Looks until there is something to see. A 404 or a 409 (a repository that is not ready) counts as nothing yet. */
async function poll<T>({ pace }: Api, polls: number, look: Look<T>): Promise<T | null> {
  for (let count = 1; ; count++) {
    const seen = await orMissing(look(), 409)
    if (seen) return seen
    if (count >= polls) return null
    await sleep(pace.pollMs)
  }
}

/** Waits for something that must come. */
export async function waitFor<T>(api: Api, what: string, look: Look<T>): Promise<T> {
  const seen = await poll(api, api.pace.polls, look)
  if (seen === null) throw new Error(`GitHub still did not show ${what} after ${api.pace.polls} looks.`)
  return seen
}

/**
 * Makes something exactly once. After a 5xx, `find` says whether it was made all the same. Without `find`, a second
 * copy must be harmless, as with git objects.
 */
export async function makeOnce<T>(api: Api, make: () => Promise<T>, find?: Look<T>): Promise<T> {
  let mayExist = false
  for (let attempt = 0; ; attempt++) {
    try {
      return await make()
    } catch (error) {
      const isOurOwnCopy = mayExist && hasStatus(error, 422)
      mayExist ||= isUncertain(error)
      const found = find && (isUncertain(error) || isOurOwnCopy) && (await poll(api, api.pace.polls / 3, find))
      if (found) return found
      // For a moment, a new repository or branch can refuse writes as it does reads.
      if (attempt === RETRIES || !(isUncertain(error) || hasStatus(error, 404, 409))) throw error
      await sleep(api.pace.pollMs * 2 ** attempt)
    }
  }
}
