import { type IncomingMessage, request as requestHttp } from 'node:http'
import { request as requestHttps } from 'node:https'

/** The part of a `Response` that Octokit reads of a JSON API. */
type Answer = Pick<Response, 'url' | 'status' | 'statusText' | 'text'> & {
  headers: Iterable<[string, string]> & { get(name: string): string | null | undefined }
}

interface Sent {
  method: string
  headers: Record<string, string>
  body?: string
}

const REDIRECTS = [301, 302, 303, 307, 308]

/**
 * Takes the place of `fetch`, whose streams cost several times the processor time of the request itself, on cores that
 * the trials being timed need. It reads the whole body, since Octokit takes one that breaks off for an empty one.
 */
export async function send(url: string, sent: Sent, timeoutMs = 30_000): Promise<Answer> {
  const { response, text } = await exchange(url, sent, timeoutMs)
  const { statusCode: status = 0, statusMessage: statusText = '' } = response
  if (REDIRECTS.includes(status)) return follow(url, sent, timeoutMs)
  const headers = new Map(Object.entries(response.headers).map(([name, value]) => [name, String(value)]))
  return { url, status, statusText, headers, text: async () => text }
}

function exchange(
  url: string,
  { method, headers, body }: Sent,
  timeoutMs: number,
): Promise<{ response: IncomingMessage; text: string }> {
  return new Promise((resolve, reject) => {
    // Node would send the body of a DELETE with no length.
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) }
    const open = url.startsWith('https:') ? requestHttps : requestHttp
    const request = open(url, { method, headers: { ...headers, ...length } }, (response) => {
      let text = ''
      response.setEncoding('utf8').on('data', (chunk) => {
        text += chunk
      })
      response.on('error', reject).on('end', () => resolve({ response, text }))
    })
    const timer = setTimeout(() => request.destroy(new Error(`No answer within ${timeoutMs / 1000} s.`)), timeoutMs)
    request.on('error', reject).on('close', () => clearTimeout(timer))
    request.end(body)
  })
}

/** GitHub redirects for a renamed repository. That is rare, and `fetch` knows which headers may go to the new host. */
async function follow(url: string, sent: Sent, timeoutMs: number): Promise<Answer> {
  const response = await fetch(url, { ...sent, signal: AbortSignal.timeout(timeoutMs) })
  await response.clone().arrayBuffer()
  return response
}
