import { createFetch } from '../../system/network/fetch.ts'
import type { Environment } from '../../system/process/environment.ts'

/** An SSE server names its endpoint at once. A streamable one may open a stream too, and say nothing. */
const PATIENCE_MS = 2000

/** Whether a server speaks the older HTTP+SSE transport. Undefined when it is down or wants a login first. */
export async function probeSse(url: string, given: Environment, env: Environment): Promise<boolean | undefined> {
  const headers = Object.entries({ ...given, accept: 'text/event-stream' }).filter(([, value]) => value !== undefined)
  const signal = AbortSignal.timeout(PATIENCE_MS)
  const response = await createFetch(env)(url, { headers, signal, redirect: 'manual' }).catch(() => null)
  if (!response) return undefined
  const { status, body } = response
  if (!response.ok || !body) {
    await body?.cancel()
    return [400, 404, 405, 406].includes(status) ? false : undefined
  }
  let text = ''
  try {
    for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
      text += chunk
      if (/^data:/m.test(text) && /\n\r?\n$/.test(text)) break
    }
  } catch {
    // The time is up, or the server hung up: what it has said so far decides.
  }
  return /^event: ?endpoint\r?$/m.test(text)
}
