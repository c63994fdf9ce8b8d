import { z } from 'zod'
import type { Pace } from './pace.ts'

/** What Octokit throws. It gives a lost connection the status 500 and no response. */
const failureSchema = z.object({
  status: z.number(),
  message: z.string(),
  response: z.object({ headers: z.record(z.string(), z.coerce.string()) }).optional(),
})

/** GitHub's limits on making repositories and issues say "too quickly", with a 403 or a 422, and name no rate limit. */
const LIMIT_WORDS = /rate limit|too quickly/i

export function isRateLimit(error: unknown): boolean {
  return hasStatus(error, 429) || (hasStatus(error, 403, 422) && LIMIT_WORDS.test(failureSchema.parse(error).message))
}

/** Whether Octokit threw for one of these HTTP statuses. */
export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return statuses.includes(failureSchema.safeParse(error).data?.status ?? 0)
}

/** Whether the request may or may not have been carried out. */
export function isUncertain(error: unknown): boolean {
  return (failureSchema.safeParse(error).data?.status ?? 0) >= 500
}

/** Null where GitHub answers 404, or another of the statuses given. */
export async function orMissing<T>(request: Promise<T>, ...statuses: number[]): Promise<T | null> {
  try {
    return await request
  } catch (error) {
    if (hasStatus(error, 404, ...statuses)) return null
    throw error
  }
}

/** How long a rate limit asks us to wait. Null for any other failure, such as the 403 of a missing permission. */
export function rateLimitWaitMs(error: unknown, attempt: number, pace: Pace): number | null {
  const failure = failureSchema.safeParse(error).data
  if (!failure || !(failure.status === 403 || isRateLimit(error))) return null
  const headers = failure.response?.headers ?? {}
  const retryAfter = Number(headers['retry-after'])
  if (retryAfter > 0) return retryAfter * 1000
  const reset = Number(headers['x-ratelimit-reset'])
  if (headers['x-ratelimit-remaining'] === '0' && reset > 0) {
    // The reset is on GitHub's clock, which ours may not agree with.
    const now = Date.parse(headers.date ?? '') || Date.now()
    return Math.max(reset * 1000 - now, 1000)
  }
  return isRateLimit(error) ? pace.limitWaitMs * 2 ** attempt : null
}
