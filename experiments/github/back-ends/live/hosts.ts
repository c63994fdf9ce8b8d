import type { ServiceContext } from 'vitest-trials'
import { isLoopback } from '../../provisioner/pace.ts'

export interface Hosts {
  /** As GitHub's server wants it in `GITHUB_HOST`. */
  origin: string
  restUrl: string
  /** Null where GitHub hosts no MCP server and none is set. */
  mcpUrl: string | null
}

/** A token is good for one host, so the hosted endpoint of github.com is never the default of another. */
export function readHosts(env: ServiceContext['env']): Hosts {
  const { origin, hostname } = readUrl(env, 'GITHUB_HOST') ?? new URL('https://github.com')
  const chosen = readUrl(env, 'GITHUB_MCP_URL')?.href
  if (hostname === 'github.com' || hostname.endsWith('.github.com')) {
    const mcpUrl = chosen ?? 'https://api.githubcopilot.com/mcp/'
    return { origin: 'https://github.com', restUrl: 'https://api.github.com', mcpUrl }
  }
  if (hostname.endsWith('.ghe.com')) {
    return { origin, restUrl: `https://api.${hostname}`, mcpUrl: chosen ?? `https://copilot-api.${hostname}/mcp` }
  }
  return { origin, restUrl: `${origin}/api/v3`, mcpUrl: chosen ?? null }
}

function readUrl(env: ServiceContext['env'], name: string): URL | undefined {
  const text = env[name]?.trim()
  if (!text) return undefined
  const url = URL.canParse(text) ? new URL(text) : null
  const isSafe = url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(text))
  if (url && isSafe && !url.username && !url.password) return url
  // The value is not repeated, since it may hold a password.
  throw new Error(`${name} must be an https:// address with no user name in it. Plain http is for loopback only.`)
}
