import type { HttpConfig } from '../../core/server.ts'
import { UsageError } from '../../system/errors.ts'
import type { Cleanups } from '../../system/process/cleanups.ts'
import type { Environment } from '../../system/process/environment.ts'
import type { Guard } from '../../system/process/guard.ts'
import { isSecretName } from '../../system/secrets/rules.ts'
import { type HeaderSource, joinSources } from './header-source.ts'
import { startHeadersHelper } from './headers-helper.ts'
import { createOAuthFetch } from './oauth/fetch.ts'
import { LoginFile } from './oauth/login-file.ts'
import { TokenKeeper } from './oauth/token-keeper.ts'
import type { OpenServer } from './open-server.ts'

interface Setting {
  env: Environment
  guard: Guard
  secrets: { protect(name: string, value: string): void; withheldIn(value: unknown): string[] }
  /** The run's. */
  cleanups: Cleanups
}

interface Target extends Pick<HttpConfig, 'oauth' | 'headersHelper'> {
  name: string
  label: string
  url: string
  /** Those that the agent sends. */
  headers: Record<string, string>
  cwd: string
}

/** Gets the credentials that the tap adds for a run's HTTP servers. */
export class Authorizer {
  readonly #setting: Setting
  /** One for each login or client, however many arms and trials use it. */
  readonly #keepers = new Map<string, TokenKeeper>()

  constructor(setting: Setting) {
    this.#setting = setting
    // A rotated refresh token must reach its file before the process ends.
    setting.cleanups.add(() => Promise.all([...this.#keepers.values()].map((keeper) => keeper.close())))
  }

  get lapse(): string | null {
    return [...this.#keepers.values()].find(({ lapse }) => lapse !== null)?.lapse ?? null
  }

  /** Called before a trial's clock starts. */
  async open(target: Target): Promise<Pick<OpenServer, 'grant' | 'headerSource' | 'notes'>> {
    const helper = await this.#startHelper(target)
    const keeper = await this.#findKeeper(target, Object.keys({ ...target.headers, ...helper?.lease.headers }))
    await keeper?.freshen()
    const headerSource = joinSources([keeper, helper].filter((source) => source !== null))
    return { headerSource, grant: keeper?.grant ?? null, notes: keeper?.notes ?? [] }
  }

  async #startHelper({ headersHelper: line, name, label, url, cwd }: Target): Promise<HeaderSource | null> {
    if (line === undefined) return null
    const { guard, secrets } = this.#setting
    // It is the user's own command, and may need their keychain or vault. The model's keys stay out all the same.
    const own = Object.entries(this.#setting.env).flatMap(([variable, value]) =>
      value === undefined || secrets.withheldIn(value).length > 0 ? [] : [[variable, value]],
    )
    const env = { ...Object.fromEntries(own), CLAUDE_CODE_MCP_SERVER_NAME: name, CLAUDE_CODE_MCP_SERVER_URL: url }
    return startHeadersHelper(guard, { line, label, cwd, env, protect: secrets.protect })
  }

  async #findKeeper({ oauth, label, url, headers }: Target, headerNames: string[]): Promise<TokenKeeper | null> {
    const { env, secrets } = this.#setting
    const file = LoginFile.of(url, env)
    if (!(oauth ?? (!headerNames.some(isSecretName) && file.exists))) return null
    if (headerNames.some((name) => name.toLowerCase() === 'authorization')) {
      throw new UsageError(`The ${label} has both "oauth" and a bearer or an Authorization header. Remove one of them.`)
    }
    // The SDK takes about 0.1 s to load.
    const [{ clientCredentials }, { storedLogin }] = await Promise.all([
      import('./oauth/client-credentials.ts'),
      import('./oauth/stored-login.ts'),
    ])
    const key = JSON.stringify(typeof oauth === 'object' ? [url, oauth] : file.path)
    const fetchFn = createOAuthFetch(env)
    const keeper =
      this.#keepers.get(key) ??
      new TokenKeeper(
        typeof oauth === 'object'
          ? clientCredentials({ url, headers, fetchFn }, oauth, secrets.protect)
          : storedLogin(file, fetchFn, secrets.protect),
      )
    this.#keepers.set(key, keeper)
    return keeper
  }
}
