import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { UsageError } from '../../system/errors.ts'
import type { Environment } from '../../system/process/environment.ts'
import { liveAccess, MODEL_KEYS } from './credentials.ts'
import { type OwnSettings, readOwnSettings } from './own-settings.ts'
import { PROVIDERS, switchesOn } from './providers.ts'

export const OWN_LOGIN = 'your own Claude Code login'

const SET_THE_SAME =
  'Set the same variables in the environment or in .env. To run without one of them, set it to an empty value there.'

/** Credentials that the CLI takes from the program that started it, each with how many of MODEL_KEYS outrank it. */
const UNPASSABLE: Record<string, number> = {
  CLAUDE_CODE_GATEWAY_TOKEN_FILE_DESCRIPTOR: 1,
  CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR: 2,
  CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR: 3,
  CLAUDE_CODE_OAUTH_REFRESH_TOKEN: 3,
  CLAUDE_CODE_HOST_CREDS_FILE: 3,
  CLAUDE_CODE_HOST_AUTH_ENV_VAR: 3,
}

/** The account that a live trial is billed to. It throws where the CLI alone would bill another. */
export function payer({ env, root }: { env: Environment; root: string }): string {
  checkSwitches(switchesOn(env))
  const unpassable = Object.entries(UNPASSABLE).find(([name, rank]) => env[name] && !isOutranked(env, rank))?.[0]
  if (unpassable) {
    throw new UsageError(
      `${unpassable} is set, and cannot be passed on to a trial. Another account would pay: ${describePayer(env)}.\nSet ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN in its place, or unset it.`,
    )
  }
  for (const settings of readOwnSettings(env, root)) checkOwnSettings(settings, env)
  return describePayer(env)
}

/** Whether a provider is on, or one of the first `rank` keys is set. */
function isOutranked(env: Environment, rank: number): boolean {
  return switchesOn(env).length > 0 || MODEL_KEYS.slice(0, rank).some((name) => env[name])
}

function checkSwitches(switches: string[]): void {
  const unknown = switches.find((name) => !PROVIDERS[name])
  if (unknown) {
    throw new UsageError(
      `${unknown} is on. It may choose a provider, and a trial does not know it. Unset it for this run.`,
    )
  }
  // The CLI uses these two together, and chooses by the model's name.
  if (switches.length > 1 && switches.join() !== 'CLAUDE_CODE_USE_BEDROCK,CLAUDE_CODE_USE_MANTLE') {
    throw new UsageError(`${switches.join(' and ')} are each on, so it is not clear who pays. Unset all but one.`)
  }
}

function checkOwnSettings(
  { file, env: saved, apiKeyHelper, awsCredentialExport }: OwnSettings,
  env: Environment,
): void {
  const refuse = (what: string, fix: string): UsageError =>
    new UsageError(
      `${file} sets ${what}, but a trial reads no settings file. It would be billed to ${describePayer(env)}.\n${fix}`,
    )
  if (describePayer({ ...saved, ...env }) !== describePayer(env)) {
    const names = Object.keys(liveAccess({ ...saved, ...env })).filter((name) => name in saved && !(name in env))
    throw refuse(names.join(', '), SET_THE_SAME)
  }
  const unset = Object.keys(saved).filter((name) => /^ANTHROPIC_DEFAULT_[A-Z]+_MODEL$/.test(name) && !(name in env))
  if (unset.length > 0) {
    throw new UsageError(
      `${file} sets ${unset.join(', ')}, but a trial reads no settings file. Another model might be asked for.\n${SET_THE_SAME}`,
    )
  }
  if (apiKeyHelper && !isOutranked(env, 2)) {
    throw refuse('apiKeyHelper', 'Set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN to what the helper prints.')
  }
  const isOnAws = switchesOn(env).some((name) => PROVIDERS[name]?.variables.test('AWS_PROFILE'))
  if (awsCredentialExport && isOnAws && !(env.AWS_ACCESS_KEY_ID || env.AWS_PROFILE || env.AWS_BEARER_TOKEN_BEDROCK)) {
    throw refuse('awsCredentialExport', 'Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and its secret key.')
  }
}

/** The addresses that the user has put in the place of the provider's own. */
export function endpointsOf(env: Environment): URL[] {
  const access = liveAccess(env)
  // The plain one is not used with a cloud provider.
  const isInUse = (name: string): boolean =>
    name.endsWith('_BASE_URL') &&
    (name !== 'ANTHROPIC_BASE_URL' || switchesOn(env).every((on) => on.endsWith('_GATEWAY')))
  return Object.keys(access).flatMap((name) => (isInUse(name) && URL.parse(access[name] ?? '')) || [])
}

function describePayer(env: Environment): string {
  const access = liveAccess(env)
  const switches = switchesOn(env)
  const hosts = endpointsOf(env).flatMap(({ host }) => host || [])
  const account = switches.length > 0 ? describeProviders(switches, access) : describeCredential(access)
  return hosts.length === 0 ? account : `${account}, through ${hosts.sort().join(' or ')}`
}

function describeProviders(switches: string[], access: Environment): string {
  const titles = switches.map((name) => PROVIDERS[name]?.title ?? name)
  const shown = new Set(switches.flatMap((name) => PROVIDERS[name]?.account ?? []).filter((name) => access[name]))
  const facts = [...switches, ...[...shown].map((name) => `${name}=${access[name]}`)]
  return `your account at ${titles.join(' and ')} (${facts.join(', ')})`
}

function describeCredential(access: Environment): string {
  const key = MODEL_KEYS.find((name) => access[name])
  if (key) return `the ${key.endsWith('KEY') ? 'key' : 'token'} in ${key}`
  if (access.ANTHROPIC_PROFILE) return `the Anthropic profile "${access.ANTHROPIC_PROFILE}"`
  if (access.ANTHROPIC_FEDERATION_RULE_ID && access.ANTHROPIC_ORGANIZATION_ID) {
    return `the organization ${access.ANTHROPIC_ORGANIZATION_ID}, by workload identity federation`
  }
  const { ANTHROPIC_CONFIG_DIR, XDG_CONFIG_HOME, HOME = homedir() } = access
  const dir = ANTHROPIC_CONFIG_DIR ?? join(XDG_CONFIG_HOME ?? join(HOME, '.config'), 'anthropic')
  const hasProfile = ['active_config', 'configs/default.json'].some((name) => existsSync(join(dir, name)))
  return hasProfile
    ? `${OWN_LOGIN}; or the active profile in ${dir}, if it uses federation or you have no login`
    : OWN_LOGIN
}
