import { setTimeout as sleep } from 'node:timers/promises'
import type { EndEvent, RetryEvent, SilenceEvent } from '../../core/events.ts'
import { excerpt } from '../../system/text/format.ts'
import { HANDLING, kindOf } from './errors.ts'

/** A request to a model's API that brought no reply. */
export class ApiFailure {
  /** Null when the connection failed, or a reply with status 200 was torn. */
  readonly status: number | null
  readonly text: string
  readonly headers: Headers
  /** The body that was sent, since an API names a tool by its place in that. */
  readonly request: unknown

  constructor(status: number | null, text: string, details: { headers?: Headers; request?: unknown } = {}) {
    this.status = status === 200 ? null : status
    this.text = text
    this.headers = details.headers ?? new Headers()
    this.request = details.request
  }
}

/** How a trial ends on this failure. `settings` names the variables that lead to the API. */
export function endOn(
  { status, text: said, request }: ApiFailure,
  settings: string,
  kind = kindOf(status, said),
): EndEvent {
  const text = `${status === null ? '' : `HTTP ${status}: `}${excerpt(said, 600)}`
  const handling = HANDLING[kind]
  if (handling.cause === 'agent') {
    const rejected = kind === 'overflow' || kind === 'media' ? kind : undefined
    return { type: 'end', outcome: 'model-failed', text, rejected }
  }
  const stop = 'stop' in handling && handling.stop({ settings, tool: findTool(said, request) })
  return { type: 'end', outcome: 'api-failed', text, fatal: stop ? `${stop}\nIt said: ${text}` : undefined }
}

/** The tool that an error names, or to which it gives a path such as `tools[0].function_declarations[3]`. */
function findTool(said: string, request: unknown): string | undefined {
  const path = /\btools(\.\d+|\[\d+\])(\.\w+|\[\d+\])*/.exec(said)?.[0] ?? ''
  let [place, name]: [Record<string, unknown>, unknown] = [Object(request), undefined]
  for (const key of path.replace('function_declarations', 'functionDeclarations').match(/\w+/g) ?? []) {
    place = Object(place[key])
    // Within a schema, `name` is a property's, and no string.
    if (typeof place.name === 'string') name = place.name
  }
  return /for function \\?['"]([\w.-]+)/.exec(said)?.[1] ?? (typeof name === 'string' ? name : undefined)
}

const WAITS_MS = [500, 1000, 2000]
const LONGEST_WAIT_MS = 60_000

/**
 * Asks again after a failure that may pass. It announces each wait, which keeps that out of the trial's time. `ask` calls
 * `onHeard` as pieces of the reply come, so that a long reply is not taken for a stall.
 */
export async function* withRetries<T>(
  ask: (onHeard: () => void) => Promise<T | ApiFailure>,
  signal: AbortSignal,
): AsyncGenerator<RetryEvent | SilenceEvent, T | ApiFailure> {
  for (let tries = 0; ; tries++) {
    const usualMs = WAITS_MS[tries]
    let heardAtMs = performance.now()
    const answer = await ask(() => {
      heardAtMs = performance.now()
    })
    if (signal.aborted) yield { type: 'silence', forMs: Math.round(performance.now() - heardAtMs) }
    signal.throwIfAborted()
    if (!(answer instanceof ApiFailure) || usualMs === undefined) return answer
    if (!('retry' in HANDLING[kindOf(answer.status, answer.text)])) return answer
    const waitMs = Math.min(askedWaitMs(answer) ?? usualMs, LONGEST_WAIT_MS)
    yield {
      type: 'retry',
      reason: answer.status === null ? excerpt(answer.text, 200) : `HTTP ${answer.status}`,
      waitMs,
    }
    await sleep(waitMs, undefined, { signal })
  }
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 }

/** Within a stream there is no header, so OpenAI says it in the message. Google always says it in the body. */
function askedWaitMs({ headers, text }: ApiFailure): number | undefined {
  const header = headers.get('retry-after') ?? ''
  const said = /(?:"retryDelay":\s*"|(?:try again|retry) in )((?:[\d.]+ ?(?:ms|[smh]))+)/i.exec(text)?.[1]
  const parts = [...(said?.toLowerCase().matchAll(/([\d.]+) ?(ms|[smh])/g) ?? [])]
  return [
    Number.parseFloat(headers.get('retry-after-ms') ?? ''),
    /^[\d.]+$/.test(header) ? Number(header) * 1000 : Math.max(0, Date.parse(header) - Date.now()),
    said ? Math.round(parts.reduce((ms, [, count, unit = '']) => ms + Number(count) * (UNIT_MS[unit] ?? 0), 0)) : -1,
  ].find((ms) => ms >= 0)
}
