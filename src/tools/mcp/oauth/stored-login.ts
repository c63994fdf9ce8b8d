import { type FetchLike, OAuthError, refreshAuthorization } from '@modelcontextprotocol/client'
import { type Login, type LoginFile, loginCommand } from './login-file.ts'
import { FINAL_ERRORS, LapseError, momentOf, readToken, renewalOf, type Token, type TokenSource } from './token.ts'

/** Tokens from the login that `vitest-trials login` stored. Other jobs may be using it too. */
export function storedLogin(
  file: LoginFile,
  fetchFn: FetchLike,
  protect: (name: string, value: string) => void,
): TokenSource {
  const subject = `The login for ${file.url}`
  let first: Login | undefined
  const advise: TokenSource['advise'] = (scopes) =>
    `Renew it with: ${loginCommand(file.url, { ...first?.flags, ...(scopes && { '--scope': scopes.join(' ') }) })}`
  const lapse = (problem: string): LapseError => new LapseError(`${subject} ${problem}.\n${advise()}`)

  const read = (): Login => {
    const login = file.read()
    if (!login && !first && !file.exists) {
      throw new LapseError(`There is no login for ${file.url}.\nLog in once with: ${loginCommand(file.url)}`)
    }
    if (!login) throw lapse(file.exists ? `is damaged, in ${file.path}` : 'was removed during the run')
    first ??= login
    if (login.id !== first.id) throw new LapseError(`${subject} was replaced during the run, maybe by another account.`)
    protect('access_token', login.token.value)
    protect('refresh_token', login.refreshToken ?? '')
    protect('client_secret', login.client.client_secret ?? '')
    return login
  }

  const refresh = async (login: Login): Promise<Login> => {
    const { metadata, client, resource, refreshToken, token } = login
    if (refreshToken === undefined) throw lapse('has expired or was revoked, and has no refresh token')
    const askedAt = Date.now()
    const asking = { metadata, clientInformation: client, refreshToken, resource, fetchFn }
    const response = await refreshAuthorization(metadata.issuer, asking).catch((error) => {
      const isFinal = error instanceof OAuthError && FINAL_ERRORS.includes(error.code)
      throw isFinal ? lapse(`has expired or was revoked (${metadata.issuer} says ${error.code})`) : error
    })
    const renewed = readToken(response, askedAt, token.scopes.join(' '))
    file.write({ ...login, token: renewed, refreshToken: response.refresh_token ?? refreshToken })
    return read()
  }

  const refreshUnlessGood = (login: Login, spent: Token | undefined) => (isGood(login, spent) ? login : refresh(login))

  return {
    subject,
    advise,
    issue: async (spent) => {
      const stored = read()
      // It is read again under the lock, since another job may have refreshed it, and the old refresh token is then spent.
      const login = isGood(stored, spent) ? stored : await file.withLock(() => refreshUnlessGood(read(), spent))
      const { token, metadata, refreshToken, flags } = login
      return {
        ...token,
        issuer: metadata.issuer,
        isRenewable: Boolean(refreshToken),
        isScopeChosen: '--scope' in flags,
      }
    },
  }
}

function isGood({ token, refreshToken }: Login, spent: Token | undefined): boolean {
  return token.askedAt !== spent?.askedAt && Date.now() < (refreshToken ? renewalOf(token) : momentOf(token, 1))
}
