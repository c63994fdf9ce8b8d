import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { type Environment, pickVariables } from '../../system/process/environment.ts'
import { modelSettings } from './model-settings.ts'
import { PROVIDERS, switchesOn } from './providers.ts'

/** The variables that tell the CLI where its model is, and who is asking. No server may inherit them. */
export type ModelAccess = Record<string, string>

export const LOG_IN = 'Set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN, or log in with: npx claude auth login'

/** In the order in which the CLI prefers them. */
export const MODEL_KEYS = ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN']

/** The variables whose values are redacted. */
export const MODEL_SECRETS = [
  ...MODEL_KEYS,
  ...['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN', 'AWS_BEARER_TOKEN_BEDROCK'],
  ...['AWS_CONTAINER_AUTHORIZATION_TOKEN', 'ANTHROPIC_AWS_API_KEY', 'ANTHROPIC_IDENTITY_TOKEN'],
  ...['ANTHROPIC_FOUNDRY_API_KEY', 'ANTHROPIC_FOUNDRY_AUTH_TOKEN'],
  ...['ANTHROPIC_CUSTOM_HEADERS', 'CLAUDE_CODE_CLIENT_KEY_PASSPHRASE'],
]

/** How the model's API is reached, whoever pays. */
const CONNECTION = [
  /^ANTHROPIC_(BASE_URL|UNIX_SOCKET|CUSTOM_HEADERS)$/,
  /^CLAUDE_CODE_(CLIENT_(CERT|KEY|KEY_PASSPHRASE)|CERT_STORE|PROXY_RESOLVES_HOSTS|SKIP_\w+_AUTH)$/,
  /^CLAUDE_CODE_(EXTRA_METADATA|ATTRIBUTION_HEADER|GATEWAY_HINT_HEADERS|ENABLE_GATEWAY_MODEL_DISCOVERY)$/,
  /^CLAUDE_CODE_(MAX_RETRIES|OVERLOADED_RETRY_\w+|DISABLE_NONSTREAMING_FALLBACK)$/,
  /^(API_(TIMEOUT_MS|FORCE_IDLE_TIMEOUT)|CLAUDE_(BYTE_)?STREAM_\w+_TIMEOUT_MS|CLAUDE_ENABLE_(BYTE|STREAM)_WATCHDOG\w*)$/,
]

/** A profile of the `ant` CLI, or workload identity federation. */
const PROFILE =
  /^(ANTHROPIC_(PROFILE|CONFIG_DIR|SCOPE|(FEDERATION_RULE|ORGANIZATION|SERVICE_ACCOUNT|WORKSPACE)_ID|IDENTITY_TOKEN(_FILE)?)|XDG_CONFIG_HOME)$/

const PATH_VARIABLE = /(_FILE|_DIR|_PATH|_CREDENTIALS|_CLIENT_CERT|CODE_CLIENT_KEY|CLOUDSDK_CONFIG)$/

/** Access to the scripted model. The only keys that `env` can hold here are the environment gate's canaries. */
export function scriptedAccess({ url, key }: { url: string; key: string }, env: Environment): ModelAccess {
  return {
    ...pickVariables(env, MODEL_KEYS),
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: key,
    CLAUDE_CODE_MAX_RETRIES: '0',
  }
}

/** Access to a live model, from the user's environment: a provider, a key or token, a profile, or else their own login. */
export function liveAccess(env: Environment): ModelAccess {
  const matching = (...patterns: RegExp[]): ModelAccess => {
    const names = Object.keys(env).filter((name) => patterns.some((pattern) => pattern.test(name)))
    return withWholePaths(pickVariables(env, names))
  }
  const access = { ...pickVariables(env, MODEL_KEYS), ...matching(...CONNECTION), ...modelSettings(env) }
  // The real HOME is where a provider's profiles and the macOS keychain are. CLAUDE_CONFIG_DIR still points elsewhere,
  // so the user's settings, memory, hooks and servers stay out.
  const home = { HOME: env.HOME ?? homedir(), ...pickVariables(env, ['USER']) }

  const switches = switchesOn(env)
  if (switches.length > 0) {
    const own = matching(...switches.flatMap((name) => PROVIDERS[name]?.variables ?? []))
    return { ...access, ...home, ...pickVariables(env, switches), ...own }
  }
  if (MODEL_KEYS.some((name) => access[name])) return { ...access, ...pickVariables(env, ['ANTHROPIC_WORKSPACE_ID']) }
  // The login is used in place: refreshing a copy would revoke the original. Empty means the default place.
  const login = env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR ?? ''
  return { ...access, ...home, ...matching(PROFILE), CLAUDE_SECURESTORAGE_CONFIG_DIR: login }
}

/** The CLI starts in a work folder, where a relative path would lead nowhere and another credential might be tried. */
function withWholePaths(access: ModelAccess): ModelAccess {
  const isRelative = (name: string, value: string): boolean => PATH_VARIABLE.test(name) && /^[\w.]/.test(value)
  return Object.fromEntries(
    Object.entries(access).map(([name, value]) => [name, isRelative(name, value) ? resolve(value) : value]),
  )
}
