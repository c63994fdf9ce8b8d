import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { readEnvironment } from '../../load/dotenv.ts'
import { UsageError } from '../../system/errors.ts'
import type { Environment } from '../../system/process/environment.ts'
import type { Redactor } from '../../system/secrets/redactor.ts'
import { type Discovered, discover } from '../../tools/mcp/oauth/discovery.ts'
import { createOAuthFetch } from '../../tools/mcp/oauth/fetch.ts'
import { type Login, LoginFile } from '../../tools/mcp/oauth/login-file.ts'
import { readPort } from '../flags.ts'
import type { Printout } from '../printout.ts'
import { authorize } from './authorize.ts'
import { listenForCallback } from './callback.ts'
import { findTarget, redacting } from './target.ts'

interface Options {
  server?: string
  clientId?: string
  clientSecretEnv?: string
  callbackPort?: string
  scope?: string
  issuer?: string
  assumePkce?: boolean
  open: boolean
}

export function run(target: string, name: string | undefined, flags: Options): Promise<Printout> {
  return redacting((redactor) => logIn(target, name, flags, redactor))
}

async function logIn(target: string, name: string | undefined, flags: Options, redactor: Redactor): Promise<Printout> {
  const env = readEnvironment(process.cwd())
  const server = await findTarget(target, name ?? flags.server, env, redactor)
  const options = { ...server.oauthClient, ...flags }
  const client = readClient(options, env)
  const file = LoginFile.of(server.url, env)
  const callback = await listenForCallback(readPort('--callback-port', options.callbackPort) ?? 0)
  const fetchFn = createOAuthFetch(env)
  const signIn = async (): Promise<Login> => {
    const found = await discover({ ...server, fetchFn }, options.issuer)
    if (!options.assumePkce) checkPkce(found)
    const visit = (page: URL): void => showPage(page, options.open)
    const granted = await authorize({ ...found, scope: options.scope ?? found.scope, client, callback, fetchFn, visit })
    const { metadata, resource } = found
    return { id: randomUUID(), url: file.url, flags: flagsOf(options), metadata, resource, ...granted }
  }
  const login = await signIn().finally(callback.close)
  await file.withLock(() => file.write(login))
  return { text: describeLogin(login, file), ok: true }
}

function readClient({ clientId, clientSecretEnv: variable }: Options, env: Environment): Login['client'] | undefined {
  if (variable !== undefined && !clientId) throw new UsageError('--client-secret-env needs --client-id.')
  // The value is not shown, since the secret itself may have been typed there.
  if (variable !== undefined && !env[variable]) {
    throw new UsageError('--client-secret-env must name a variable that is set, in the environment or in .env.')
  }
  return clientId ? { client_id: clientId, client_secret: variable && env[variable] } : undefined
}

function checkPkce({ metadata }: Discovered): void {
  if (metadata.code_challenge_methods_supported) return
  throw new UsageError(
    `${metadata.issuer} does not say that it supports PKCE, which MCP requires.\nIf you know that it does, add --assume-pkce.`,
  )
}

function showPage(page: URL, opens: boolean): void {
  console.log(`Log in on this page:\n\n  ${page}\n`)
  console.log(
    'If the browser is on another machine, it ends at an address that does not load. Paste that address here.',
  )
  if (!opens) return
  const browser = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open')
  // Without a browser, the printed address is the way.
  spawn(browser, [page.href], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref()
}

function flagsOf({ clientId, clientSecretEnv, callbackPort, scope, issuer, assumePkce }: Options): Login['flags'] {
  const flags = {
    '--client-id': clientId,
    '--client-secret-env': clientSecretEnv,
    '--callback-port': callbackPort,
    '--scope': scope,
    '--issuer': issuer,
  }
  const given = Object.entries(flags).flatMap(([flag, value]) => (value ? [[flag, value]] : []))
  return { ...Object.fromEntries(given), ...(assumePkce && { '--assume-pkce': '' }) }
}

function describeLogin({ url, metadata, token, refreshToken }: Login, { path }: LoginFile): string {
  const end = token.expiresAt && new Date(token.expiresAt).toISOString()
  return [
    `Logged in to ${url}`,
    `  Issuer: ${metadata.issuer}`,
    `  Scopes: ${token.scopes.join(' ') || 'none named'}`,
    `  Stored in: ${path}`,
    ...(refreshToken || !end ? [] : [`No refresh token was given, so the login ends at ${end}.`]),
  ].join('\n')
}
