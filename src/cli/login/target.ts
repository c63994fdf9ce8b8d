import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Entry } from '../../load/config/format.ts'
import { fromConfig } from '../../load/config/from-config.ts'
import { readConfigEntry } from '../../load/config/mcp-config.ts'
import { describeError, UsageError } from '../../system/errors.ts'
import { isFile } from '../../system/files.ts'
import type { Environment } from '../../system/process/environment.ts'
import { Redactor } from '../../system/secrets/redactor.ts'
import { resolveAddress } from '../../tools/mcp/config.ts'
import type { ProtectedServer } from '../../tools/mcp/oauth/discovery.ts'
import type { Printout } from '../printout.ts'
import { contextWithoutRun } from '../without-run.ts'

/** A server's address may hold a token, so what a command prints or throws of it is redacted. */
export async function redacting(work: (redactor: Redactor) => Promise<Printout>): Promise<Printout> {
  const redactor = new Redactor()
  try {
    return redactor.json(await work(redactor))
  } catch (error) {
    throw new UsageError(redactor.text(describeError(error)))
  }
}

/** The server that a URL, or an MCP config and a name in it, stands for. */
export async function findTarget(
  target: string,
  name: string | undefined,
  env: Environment,
  redactor: Redactor,
): Promise<Omit<ProtectedServer, 'fetchFn'> & Pick<Entry, 'oauthClient'>> {
  const context = contextWithoutRun(env, ({ name, value }) => redactor.add(name, value))
  context.findSecrets({ url: target })
  if (/^https?:\/\//i.test(target) && URL.canParse(target)) return { url: target, headers: {} }
  if (!isFile(target)) {
    throw new UsageError(`"${target}" is neither an http:// or https:// address nor an MCP config file.`)
  }
  if (name === undefined) throw new UsageError(`Name a server of ${target} after it, as in: ${target} shop`)
  const server = fromConfig(pathToFileURL(resolve(target)), name)
  const config = server.transport === 'http' ? await server.configure(context) : {}
  context.findSecrets(config)
  if (config.url === undefined) {
    throw new UsageError(`Server "${name}" in ${target} is a command. Only a server with a URL has a login.`)
  }
  return { ...resolveAddress(config, {}, config.url), oauthClient: readConfigEntry(resolve(target), name).oauthClient }
}
