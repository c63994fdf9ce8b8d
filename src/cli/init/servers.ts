import { resolve } from 'node:path'
import type { ServerData } from '../../core/server.ts'
import { chooseServers } from '../../load/config/mcp-config.ts'
import { runsProject } from '../../load/config/stdio-entry.ts'
import { UsageError } from '../../system/errors.ts'
import { isFile } from '../../system/files.ts'
import { freeName } from '../../system/lists.ts'
import { MIN_SECRET_LENGTH } from '../../system/secrets/rules.ts'
import { secretsIn } from '../../system/secrets/settings.ts'

/** A server that the user has pointed at. */
export interface Chosen {
  /** As the user knows it. */
  name: string
  /** Its name in the experiment. */
  id: string
  /** Its paths start from the current folder. */
  data: ServerData
}

export interface SourceChoice {
  from?: string
  server?: string[]
  compare?: boolean
}

/** Short, since a client puts it into each tool's name, and drops a tool whose name is too long. */
export function shortId(name: string): string {
  const id = name.replace(/[^\w-]+|__+/g, '-').slice(0, 30)
  return id.replace(/^[_-]+|[_-]+$/g, '') || 'server'
}

/** None when there is nothing to go by. `isCommand` says that the words stood after `--`. */
export function chooseSources(words: string[], isCommand: boolean, { from, server, compare }: SourceChoice): Chosen[] {
  const [first, ...args] = words
  if (words.length > (from ? 0 : isCommand ? words.length : 1)) {
    throw new UsageError(
      'Give one MCP config, one URL, or a command after "--": vitest-trials init -- uvx mcp-server-time',
    )
  }
  const isUrl = !isCommand && /^https?:\/\//i.test(first ?? '')
  const config = isCommand || isUrl ? undefined : (from ?? first ?? ['.mcp.json'].find(isFile))
  if (config === undefined) {
    if (server || compare)
      throw new UsageError(
        `${server ? '--server chooses from' : '--compare needs'} an MCP config. Name that with --from FILE.`,
      )
    if (first === undefined) return []
    if (secretsIn({ args: words }).some(({ value }) => !value.includes('${') && value.length >= MIN_SECRET_LENGTH)) {
      throw new UsageError(
        `That holds a secret, which must not be written into the experiment. Put it in .env, and write '\${NAME}' in its place, in single quotes.`,
      )
    }
    return [
      {
        name: 'server',
        id: 'server',
        data: isUrl
          ? { url: first }
          : { command: first, ...(args.length > 0 && { args }), ...(runsProject(first, args, '.') && { cwd: '.' }) },
      },
    ]
  }
  const taken: string[] = []
  return chooseServers(resolve(config), server).map((name) => {
    const id = freeName(shortId(name), taken)
    taken.push(id)
    return { name, id, data: { config, name } }
  })
}
