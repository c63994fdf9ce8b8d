import { z } from 'zod'
import { UsageError } from '../../../system/errors.ts'

/** An access token. Its times are on the clock of `Date.now`. */
export const tokenSchema = z.object({
  value: z.string(),
  askedAt: z.number(),
  expiresAt: z.number().nullable(),
  scopes: z.array(z.string()),
})

export type Token = z.infer<typeof tokenSchema>

/** A login or a client that can get no more tokens. It stops the run. */
export class LapseError extends UsageError {}

/** A token, with what the run must know of where it came from. */
export interface Issued extends Token {
  issuer: string
  isRenewable: boolean
  /** The user chose the scopes, so a call beyond them is meant to be refused. */
  isScopeChosen: boolean
}

export interface TokenSource {
  /** Begins a sentence, such as `The login for https://shop.test/mcp`. */
  subject: string
  /** Gets a token other than the one that is `spent`. */
  issue(spent: Token | undefined): Promise<Issued>
  /** What the user can do when the server refuses its tokens, or wants these `scopes`. */
  advise(scopes?: string[]): string
}

/** Reads a token response. One that names no scopes has granted those that were `asked` for. */
export function readToken(
  response: { access_token: string; expires_in?: number; scope?: string },
  askedAt: number,
  asked: string | undefined,
): Token {
  const { access_token: value, expires_in: lifeS = 0, scope = asked } = response
  if (/[^!-~]/.test(value)) throw new Error('The token has characters that cannot stand in a header.')
  return { value, askedAt, expiresAt: lifeS > 0 ? askedAt + lifeS * 1000 : null, scopes: splitScopes(scope) }
}

export function splitScopes(scope = ''): string[] {
  return scope.split(' ').filter(Boolean)
}

/** The moment at which a token has lived this share of its life. */
export function momentOf({ askedAt, expiresAt }: Token, share: number): number {
  return expiresAt === null ? Number.POSITIVE_INFINITY : askedAt + share * (expiresAt - askedAt)
}

/** A token is renewed halfway through its life, so that no call need wait for that. */
export function renewalOf(token: Token): number {
  return momentOf(token, 0.5)
}

/** The errors with which an authorization server says that asking again is of no use. */
export const FINAL_ERRORS = [
  ...['invalid_grant', 'invalid_client', 'unauthorized_client', 'unsupported_grant_type', 'invalid_scope'],
  ...['invalid_target', 'invalid_request', 'invalid_token', 'access_denied'],
]
