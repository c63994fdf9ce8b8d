import { UsageError } from '../../system/errors.ts'
import type { Environment } from '../../system/process/environment.ts'

/** Where the user keeps their access to one API. */
export interface Vendor {
  /** Whose price list applies. */
  provider?: string
  /** The first that is set counts. */
  keys: string[]
  urlVariable: string
  url?: string
}

export const VENDORS = {
  anthropic: {
    provider: 'anthropic',
    keys: ['ANTHROPIC_API_KEY'],
    urlVariable: 'ANTHROPIC_BASE_URL',
    url: 'https://api.anthropic.com',
  },
  openai: {
    provider: 'openai',
    keys: ['OPENAI_API_KEY'],
    urlVariable: 'OPENAI_BASE_URL',
    url: 'https://api.openai.com/v1',
  },
  google: {
    provider: 'google',
    keys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
    urlVariable: 'GOOGLE_GEMINI_BASE_URL',
    url: 'https://generativelanguage.googleapis.com',
  },
  compatible: { keys: ['OPENAI_COMPATIBLE_API_KEY'], urlVariable: 'OPENAI_COMPATIBLE_BASE_URL' },
} satisfies Record<string, Vendor>

/** How one model is reached. */
export interface Account {
  /** With no slash at its end. */
  url: string
  key: string | undefined
  /** Undefined where no list price applies. */
  provider: string | undefined
  /** The origin, if it is not the vendor's own. */
  endpoint?: string
  payer: string
  /** What to look at when the API turns every request down. */
  settings: string
}

/** An endpoint of the user's own needs no key. Without one nobody can be billed, so no price applies. */
export function accountFor(vendor: Vendor, env: Environment): Account {
  const { keys, urlVariable } = vendor
  const variable = keys.find((name) => env[name]?.trim())
  const own = env[urlVariable]?.trim()
  const url = own || (variable && vendor.url)
  if (!url) {
    throw new UsageError(
      vendor.url
        ? `No credentials for the model. Set ${keys[0]}, or ${urlVariable} for an endpoint that needs no key.`
        : `No endpoint for the model. Set ${urlVariable}, such as http://127.0.0.1:11434/v1 for Ollama.`,
    )
  }
  const parsed = URL.parse(url)
  if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.search) {
    throw new UsageError(`${urlVariable} must start with http:// or https://, and hold no user name and no query.`)
  }
  return {
    url: url.replace(/\/+$/, ''),
    key: variable && env[variable]?.trim(),
    provider: variable && vendor.provider,
    endpoint: own ? parsed.origin : undefined,
    payer: `${variable ? `the key in ${variable}` : 'no key'}, at ${parsed.origin}`,
    settings: `${variable ?? keys[0]} and ${urlVariable}`,
  }
}

export function scriptedAccount({ url, key }: { url: string; key: string }): Account {
  return { url, key, provider: undefined, payer: 'nobody', settings: 'the script' }
}
