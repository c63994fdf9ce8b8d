import { homedir } from 'node:os'
import { type Environment, pickVariables } from '../../process/environment.ts'

/** The variables that tell the CLI where its model is, and who is asking. No server may inherit them. */
export type ModelAccess = Record<string, string>

export const LOG_IN = 'Set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN, or log in with: npx claude auth login'

const MODEL_KEYS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN']
const AWS_SECRETS = ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN', 'AWS_BEARER_TOKEN_BEDROCK']

/** The variables whose values are redacted. */
export const MODEL_SECRETS = [
  ...MODEL_KEYS,
  ...AWS_SECRETS,
  'AWS_CONTAINER_AUTHORIZATION_TOKEN',
  'ANTHROPIC_CUSTOM_HEADERS',
  'CLAUDE_CODE_CLIENT_KEY_PASSPHRASE',
]

const GATEWAY =
  /^(ANTHROPIC_(BASE_URL|CUSTOM_HEADERS)|CLAUDE_CODE_(CLIENT_(CERT|KEY|KEY_PASSPHRASE)|MAX_RETRIES|DISABLE_EXPERIMENTAL_BETAS))$/

/** Cloud providers have model ids of their own, which these map the aliases to. */
const MODEL_ALIASES = /^ANTHROPIC_(DEFAULT_[A-Z]+|SMALL_FAST)_MODEL(_AWS_REGION)?$/

const PROVIDERS: Record<string, RegExp> = {
  CLAUDE_CODE_USE_BEDROCK: /^(AWS_\w+|ANTHROPIC_BEDROCK_\w+|CLAUDE_CODE_SKIP_BEDROCK_AUTH)$/,
  CLAUDE_CODE_USE_VERTEX:
    /^(ANTHROPIC_VERTEX_\w+|VERTEX_REGION_\w+|CLOUD_ML_REGION|CLOUDSDK_CONFIG|GCLOUD_PROJECT|GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_PROJECT)|CLAUDE_CODE_SKIP_VERTEX_AUTH)$/,
}

/** Access to the scripted model. The only keys that `env` can hold here are the environment gate's canaries. */
export function scriptedAccess({ url, key }: { url: string; key: string }, env: Environment): ModelAccess {
  return {
    ...pickVariables(env, MODEL_KEYS),
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: key,
    CLAUDE_CODE_MAX_RETRIES: '0',
  }
}

/** Access to a live model, from the user's environment: a cloud provider, a key or token, or else their own login. */
export function liveAccess(env: Environment): ModelAccess {
  const matching = (pattern: RegExp): string[] => Object.keys(env).filter((name) => pattern.test(name))
  const access = pickVariables(env, [...MODEL_KEYS, ...matching(GATEWAY)])
  // The real HOME is where a provider's profiles and the macOS keychain are. CLAUDE_CONFIG_DIR still points elsewhere,
  // so the user's settings, memory, hooks and servers stay out.
  const home = { HOME: env.HOME ?? homedir(), ...pickVariables(env, ['USER']) }

  const provider = Object.entries(PROVIDERS).find(([name]) => /^(1|true|yes|on)$/i.test(env[name] ?? ''))
  if (provider) {
    const [name, pattern] = provider
    return { ...access, ...home, ...pickVariables(env, [name, ...matching(pattern), ...matching(MODEL_ALIASES)]) }
  }
  if (MODEL_KEYS.some((name) => access[name])) return access
  // The login is used in place: refreshing a copy would revoke the original. Empty means the default place.
  return { ...access, ...home, CLAUDE_SECURESTORAGE_CONFIG_DIR: env.CLAUDE_CONFIG_DIR ?? '' }
}

/** The variable that decides who pays; null for the user's own login. */
export function describeAccess(access: ModelAccess): string | null {
  return [...Object.keys(PROVIDERS), ...MODEL_KEYS].find((name) => access[name]) ?? null
}
