import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join } from 'node:path'
import type { AuthorizationServerMetadata } from '@modelcontextprotocol/client'
import { lock } from 'proper-lockfile'
import { z } from 'zod'
import type { Environment } from '../../../system/process/environment.ts'
import { sha256 } from '../../../system/text/digest.ts'
import { shellWord } from '../../../system/text/escape.ts'
import { isObject, parseJson } from '../../../system/text/json.ts'
import { REQUEST_LIMIT_S } from './fetch.ts'
import { tokenSchema } from './token.ts'

const loginSchema = z.object({
  /** New at each login, and kept by each refresh. */
  id: z.string(),
  url: z.string(),
  /** The flags that it was made with, for the command that renews it. */
  flags: z.record(z.string(), z.string()),
  /** As found at the login. The refresh token goes nowhere else, whatever the server says later. */
  metadata: z.custom<AuthorizationServerMetadata>((value) => isObject(value) && typeof value.issuer === 'string'),
  resource: z.string().optional(),
  client: z.object({
    client_id: z.string(),
    client_secret: z.string().optional(),
    token_endpoint_auth_method: z.string().optional(),
  }),
  token: tokenSchema,
  refreshToken: z.string().optional(),
})

export type Login = z.infer<typeof loginSchema>

/** Longer than the one request that a holder makes. */
const STALE_MS = 2 * REQUEST_LIMIT_S * 1000

/** The address that a login is filed under. A query may choose tools or hold a key, and is no part of it. */
export function canonicalUrl(url: string): string {
  const { origin, pathname } = new URL(url)
  return origin + pathname.replace(/\/$/, '')
}

/** One stored login. It is outside every project, and only the user can read it. */
export class LoginFile {
  readonly path: string
  readonly url: string

  static of(url: string, env: Environment): LoginFile {
    return new LoginFile(join(folderOf(env), `${sha256(canonicalUrl(url)).slice(0, 32)}.json`), canonicalUrl(url))
  }

  static all(env: Environment): LoginFile[] {
    const folder = folderOf(env)
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : []
    return names.map((name) => join(folder, name)).map((path) => new LoginFile(path, readLogin(path)?.url ?? path))
  }

  private constructor(path: string, url: string) {
    this.path = path
    this.url = url
  }

  get exists(): boolean {
    return existsSync(this.path)
  }

  /** Undefined when it is missing or damaged. */
  read(): Login | undefined {
    return this.exists ? readLogin(this.path) : undefined
  }

  /** Whole or not at all, for a reader that holds no lock. */
  write(login: Login): void {
    writeFileSync(`${this.path}.new`, JSON.stringify(login, null, 2), { mode: 0o600, flush: true })
    renameSync(`${this.path}.new`, this.path)
  }

  remove(): void {
    for (const path of [this.path, `${this.path}.new`]) rmSync(path, { force: true })
  }

  /** Keeps other processes from changing it meanwhile. */
  async withLock<T>(work: () => Promise<T> | T): Promise<T> {
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 })
    chmodSync(dirname(this.path), 0o700)
    const release = await lock(this.path, {
      realpath: false,
      stale: STALE_MS,
      retries: { retries: (1.5 * STALE_MS) / 50, factor: 1, minTimeout: 50 },
      // The default would end the process.
      onCompromised: () => {},
    })
    try {
      return await work()
    } finally {
      await release().catch(() => {})
    }
  }
}

function folderOf({ XDG_CONFIG_HOME = '', HOME }: Environment): string {
  return join(
    isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(HOME || homedir(), '.config'),
    'vitest-trials/logins',
  )
}

function readLogin(path: string): Login | undefined {
  return loginSchema.safeParse(parseJson(readFileSync(path, 'utf8'))).data
}

/** The command that makes a login again. A flag without a value has an empty one. */
export function loginCommand(url: string, flags: Login['flags'] = {}): string {
  const words = Object.entries(flags).flatMap(([flag, value]) => (value === '' ? [flag] : [flag, value]))
  return `npx vitest-trials login ${[url, ...words].map(shellWord).join(' ')}`
}
