/** The part of a `Response` that Octokit reads of a JSON API. */
type Answer = Pick<Response, 'url' | 'status' | 'statusText' | 'headers' | 'text'>

/** Reads the whole body before it answers, since Octokit takes one that breaks off for an empty one. */
export async function send(via: typeof fetch, url: string, sent: RequestInit, timeoutMs = 30_000): Promise<Answer> {
  const limit = new AbortController()
  const timer = setTimeout(() => limit.abort(new Error(`No answer within ${timeoutMs / 1000} s.`)), timeoutMs)
  try {
    const response = await via(url, { ...sent, signal: limit.signal })
    const { status, statusText, headers } = response
    const text = await response.text()
    return { url, status, statusText, headers, text: async () => text }
  } finally {
    clearTimeout(timer)
  }
}
