import type { AgentContext } from '../../core/agent.ts'
import { UsageError } from '../../system/errors.ts'
import type { Environment } from '../../system/process/environment.ts'
import { installLine } from '../../system/process/install-line.ts'
import type { Account } from '../dialects/accounts.ts'
import { accountFor, scriptedAccount, VENDORS } from '../dialects/accounts.ts'
import type { Peer } from '../peers.ts'
import { loadPeer } from '../peers.ts'
import type { CreateProvider, SdkModel } from './sdk.ts'

type ProviderName = keyof typeof VENDORS

const provider = (
  name: string,
  major: number,
  create: string,
  version = '',
): Peer & { create: string; version: string } => ({
  name: `@ai-sdk/${name}`,
  since: `${major}.0.0`,
  spec: `@ai-sdk/${name}@${major}`,
  create,
  version,
})

/** `version` is the part of the path that the SDK expects in a base URL, and that the vendor's own CLI does not. */
export const PROVIDERS = {
  anthropic: provider('anthropic', 3, 'createAnthropic', '/v1'),
  openai: provider('openai', 3, 'createOpenAI'),
  google: provider('google', 3, 'createGoogleGenerativeAI', '/v1beta'),
  compatible: provider('openai-compatible', 2, 'createOpenAICompatible'),
}

const NAMES = Object.keys(PROVIDERS) as ProviderName[]
const FAMILIES: Partial<Record<ProviderName, RegExp>> = {
  anthropic: /^claude-/,
  openai: /^(gpt-|o\d)/,
  google: /^gemini-/,
}

/** A prefix decides. Any other name goes to the user's own endpoint if they have one, and else to its vendor. */
export function locateModel(name: string, env: Environment): { provider: ProviderName; id: string } {
  const named = NAMES.find((one) => name.startsWith(`${one}/`))
  if (named) return { provider: named, id: name.slice(named.length + 1) }
  const { urlVariable } = VENDORS.compatible
  const found = env[urlVariable]?.trim() ? 'compatible' : NAMES.find((one) => FAMILIES[one]?.test(name))
  if (found) return { provider: found, id: name }
  throw new UsageError(
    `Agent "api" cannot tell who serves the model "${name}".\nPut anthropic/, openai/ or google/ before its name, or set ${urlVariable}, such as http://127.0.0.1:11434/v1 for Ollama.`,
  )
}

export interface ReachedModel extends Pick<Account, 'provider' | 'endpoint' | 'settings'> {
  model: SdkModel
}

/** The scripted model speaks Anthropic's API. */
export function reachModel({ model, env, root }: AgentContext, fetch: typeof globalThis.fetch): ReachedModel {
  const { provider: name, id } = model.scripted
    ? { provider: 'anthropic' as const, id: model.name }
    : locateModel(model.name, env)
  const account = model.scripted ? scriptedAccount(model.scripted) : accountFor(VENDORS[name], env)
  const { create, version, ...peer } = PROVIDERS[name]
  const createProvider = loadPeer<Record<string, CreateProvider>>(peer, root)[create]
  if (!createProvider) throw new UsageError(`${peer.name} has no ${create}. Run: ${installLine(peer.spec)}`)
  const baseURL = account.url.endsWith(version) ? account.url : account.url + version
  // Given no key, a vendor's provider would look for one in this process's environment.
  const access =
    name === 'compatible'
      ? { name, apiKey: account.key, supportsStructuredOutputs: true }
      : { apiKey: account.key ?? 'none' }
  // A redirect would take the key along.
  const send: typeof fetch = (url, init) => fetch(url, { ...init, redirect: 'manual' })
  return { ...account, model: createProvider({ ...access, baseURL, fetch: send })(id) }
}
