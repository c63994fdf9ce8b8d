import { describeError, UsageError } from '../../../system/errors.ts'
import type { HeaderSource, Lease, Refusal } from '../header-source.ts'
import { type Issued, LapseError, momentOf, renewalOf, splitScopes, type TokenSource } from './token.ts'

/** A token may be refused because it has just been replaced, and on a busy machine the next can be too. */
const MOST_RETRIES = 3
/** Between two tries when the authorization server is failing, and at least between any two. */
const PAUSE_MS = 500
const LONGEST_TIMER_MS = 2 ** 31 - 1

/** The one owner of a token in a run. It renews the token ahead of time while any tap is using it. */
export class TokenKeeper implements HeaderSource {
  /** Why no more tokens can be had, with the fix. */
  lapse: string | null = null
  readonly #source: TokenSource
  readonly #watchers = new Set<() => void>()
  #token: Issued | undefined
  #renewing: Promise<void> | undefined
  #timer: NodeJS.Timeout | undefined

  constructor(source: TokenSource) {
    this.#source = source
  }

  get lease(): Lease {
    const token = this.#token
    if (!token) return { headers: {}, expiresAt: null }
    // A little early, since the request has yet to travel.
    const expiresAt = token.expiresAt && momentOf(token, token.isRenewable ? 0.9 : 1)
    return { headers: { authorization: `Bearer ${token.value}` }, expiresAt }
  }

  get grant(): { issuer: string; scopes: string[] } | null {
    return this.#token ? { issuer: this.#token.issuer, scopes: this.#token.scopes } : null
  }

  get notes(): string[] {
    if (!this.#token?.expiresAt || this.#token.isRenewable) return []
    const end = new Date(this.#token.expiresAt).toISOString()
    return [`${this.#source.subject} has no refresh token, so the run will stop if it lasts beyond ${end}.`]
  }

  /** Makes sure of a token. One that is still good will do while the authorization server is failing. */
  async freshen(): Promise<void> {
    if (this.lapse === null && Date.now() < this.#dueAt) return
    await this.#renewToken().catch((error) => {
      if (this.lapse !== null || !this.#token || Date.now() >= (this.lease.expiresAt ?? 0)) throw error
    })
  }

  async renew(refusal: Refusal | null): Promise<boolean> {
    if (refusal === null) return this.freshen().then(() => true)
    const { status, sent, retries, isVital } = refusal
    if (status === 403) return this.#checkScopes(refusal)
    if (!isVital && (retries > 0 || !this.#token?.isRenewable)) return false
    if (retries >= MOST_RETRIES) this.#stop(`gets tokens that the server refuses (HTTP 401).\n${this.#source.advise()}`)
    if (sent.authorization === this.lease.headers.authorization) await this.#renewToken()
    return true
  }

  watch(onRenewal: () => void): () => void {
    this.#watchers.add(onRenewal)
    this.#schedule()
    return () => {
      this.#watchers.delete(onRenewal)
      this.#schedule()
    }
  }

  async close(): Promise<void> {
    this.#watchers.clear()
    this.#schedule()
    await this.#renewing?.catch(() => {})
  }

  get #dueAt(): number {
    if (!this.#token) return 0
    return this.#token.isRenewable ? renewalOf(this.#token) : momentOf(this.#token, 1)
  }

  /** A client with a person at hand would ask them for more scopes. Without them the agent would seem to have failed. */
  #checkScopes({ challenge, isVital }: Refusal): false {
    if (!isVital || this.#token?.isScopeChosen || !challenge.includes('insufficient_scope')) return false
    const wanted = splitScopes(/\bscope="([^"]*)"/.exec(challenge)?.[1])
    const advice = this.#source.advise([...new Set([...(this.#token?.scopes ?? []), ...wanted])])
    return this.#stop(
      `lacks a scope that the server wants${wanted.length > 0 ? `: ${wanted.join(' ')}` : ''}.\n${advice}`,
    )
  }

  #stop(problem: string): never {
    this.lapse ??= `${this.#source.subject} ${problem}`
    throw new LapseError(this.lapse)
  }

  /** All who ask meanwhile share one renewal, since a refresh token that is used twice ends the login. */
  #renewToken(): Promise<void> {
    this.#renewing ??= this.#replaceToken().finally(() => {
      this.#renewing = undefined
      this.#schedule()
    })
    return this.#renewing
  }

  async #replaceToken(): Promise<void> {
    if (this.lapse !== null) throw new LapseError(this.lapse)
    this.#token = await this.#source.issue(this.#token).catch((error) => {
      if (error instanceof LapseError) this.lapse = error.message
      if (error instanceof UsageError) throw error
      throw new UsageError(`${this.#source.subject} got no token. ${describeError(error)}`)
    })
    for (const onRenewal of this.#watchers) onRenewal()
  }

  #schedule(): void {
    clearTimeout(this.#timer)
    if (this.#watchers.size === 0 || this.lapse !== null || !this.#token?.isRenewable) return
    const waitMs = Math.max(this.#dueAt - Date.now(), 0) || PAUSE_MS
    // A failure is met again, and told, by the first request that cannot do without.
    if (waitMs <= LONGEST_TIMER_MS) this.#timer = setTimeout(() => this.#renewToken().catch(() => {}), waitMs).unref()
  }
}
