import { setTimeout as sleep } from 'node:timers/promises'
import type { EndEvent, RetryEvent } from '../../core/events.ts'
import { excerpt } from '../../system/text/format.ts'

/** A request to a model's API that brought no reply. */
export class ApiFailure {
  /** Null when the connection failed, or a reply with status 200 was torn. */
  readonly status: number | null
  readonly text: string
  readonly retryAfter: string | null

  constructor(status: number | null, text: string, retryAfter: string | null = null) {
    this.status = status === 200 ? null : status
    this.text = text
    this.retryAfter = retryAfter
  }
}

const OVERFLOW = /context[_ ](length|window|size)|prompt is too long|input token count/i
/** Local servers parse the model's tool calls themselves, and answer 500 when they cannot. */
const MALFORMED =
  /tool_use_failed|pars(e|ing) tool call|failed to parse input at pos|output that does not match the expected/i
const REFUSED = /invalid_prompt|content_(policy_violation|filter)/i
const SPENT = /insufficient_quota|credit balance/i

function isOfModel({ status, text }: ApiFailure): boolean {
  return ![401, 403, 429].includes(status ?? 0) && [OVERFLOW, MALFORMED, REFUSED].some((sign) => sign.test(text))
}

/** How a trial ends on this failure. `settings` names the variables that lead to the API. */
export function endOn(failure: ApiFailure, settings: string): EndEvent {
  const text = `${failure.status === null ? '' : `HTTP ${failure.status}: `}${excerpt(failure.text, 600)}`
  if (isOfModel(failure)) return { type: 'end', outcome: 'model-failed', text }
  return { type: 'end', outcome: 'api-failed', text, fatal: findFatal(failure, settings) }
}

function findFatal({ status, text }: ApiFailure, settings: string): string | undefined {
  // Google answers a wrong key with 400.
  if (status === 401 || status === 403 || /API_KEY_INVALID|API key not valid/.test(text))
    return `The model refused the credentials. Check ${settings}.`
  if (status === 404) return `The model was not found. Check TRIALS_MODEL, ${settings}.`
  if (status === 402 || SPENT.test(text)) return "The model's quota is spent. Add credit, or wait until it resets."
  return /does not support tools/.test(text) ? 'The model cannot call tools. Choose another.' : undefined
}

const WAITS_MS = [500, 1000, 2000]
const LONGEST_WAIT_S = 60

/** Asks again after a failure that may pass. It announces each wait, which keeps that out of the trial's time. */
export async function* withRetries<T>(
  ask: () => Promise<T | ApiFailure>,
  signal: AbortSignal,
): AsyncGenerator<RetryEvent, T | ApiFailure> {
  for (let tries = 0; ; tries++) {
    const usualMs = WAITS_MS[tries]
    const answer = await ask()
    signal.throwIfAborted()
    if (!(answer instanceof ApiFailure) || !mayPass(answer) || usualMs === undefined) return answer
    // Google says how long to wait in the body.
    const askedS = Number.parseFloat(answer.retryAfter ?? /"retryDelay":\s*"([\d.]+)s/.exec(answer.text)?.[1] ?? '')
    const waitMs = askedS >= 0 ? Math.min(askedS, LONGEST_WAIT_S) * 1000 : usualMs
    yield { type: 'retry', reason: answer.status === null ? 'connection error' : `HTTP ${answer.status}`, waitMs }
    await sleep(waitMs, undefined, { signal })
  }
}

function mayPass(failure: ApiFailure): boolean {
  const status = failure.status ?? 500
  return (status >= 500 || [408, 409, 429].includes(status)) && !isOfModel(failure) && !SPENT.test(failure.text)
}
