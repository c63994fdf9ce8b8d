import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Entry } from '../../load/config/format.ts'
import { fromConfig } from '../../load/config/from-config.ts'
import { readConfigEntry } from '../../load/config/mcp-config.ts'
import { UsageError } from '../../system/errors.ts'
import { isFile } from '../../system/files.ts'
import type { Environment } from '../../system/process/environment.ts'
import { resolveAddress } from '../../tools/mcp/config.ts'
import type { ProtectedServer } from '../../tools/mcp/oauth/discovery.ts'

/** The server that a URL, or an MCP config and a name in it, stands for. */
export async function findTarget(
  target: string,
  name: string | undefined,
  env: Environment,
): Promise<Omit<ProtectedServer, 'fetchFn'> & Pick<Entry, 'oauthClient'>> {
  if (/^https?:\/\//i.test(target) && URL.canParse(target)) return { url: target, headers: {} }
  if (!isFile(target)) {
    throw new UsageError(`"${target}" is neither an http:// or https:// address nor an MCP config file.`)
  }
  if (name === undefined) throw new UsageError(`Name a server of ${target} after it, as in: ${target} shop`)
  const server = fromConfig(pathToFileURL(resolve(target)), name)
  const use = (): never => {
    throw new Error('No service is running.')
  }
  const context = { env, secrets: {}, choices: {}, use, addSecret: () => {}, stateDir: '', trial: null, port: 0 }
  const config = server.transport === 'http' ? await server.configure(context) : {}
  if (config.url === undefined) {
    throw new UsageError(`Server "${name}" in ${target} is a command. Only a server with a URL has a login.`)
  }
  return { ...resolveAddress(config, {}, config.url), oauthClient: readConfigEntry(resolve(target), name).oauthClient }
}
