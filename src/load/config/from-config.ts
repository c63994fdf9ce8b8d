import { basename, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { z } from 'zod'
import { objectOf, oneOf } from '../../core/fields.ts'
import type { Safety, StartIn } from '../../core/server.ts'
import { type HttpConfig, http, type Server, type ServerContext, stdio } from '../../core/server.ts'
import { safetyFields } from '../../core/server-schema.ts'
import { UsageError } from '../../system/errors.ts'
import type { Environment } from '../../system/process/environment.ts'
import { isSecretName } from '../../system/secrets/rules.ts'
import { oneLine } from '../../system/text/format.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { createFiller, type Filler } from './filler.ts'
import type { Entry } from './format.ts'
import { readConfigEntry } from './mcp-config.ts'
import { probeSse } from './sse-probe.ts'
import { toStdio } from './stdio-entry.ts'

const optionsSchema = objectOf<Safety & { startIn?: StartIn }>({
  ...safetyFields,
  startIn: oneOf(['client', 'work']).optional(),
})

/**
 * A server from the MCP config of Claude Code, Claude Desktop, Cursor, VS Code, Windsurf, Zed, Gemini CLI, Codex or
 * OpenCode. The file is read when the run starts, so none of its secrets stands in your code, and they are redacted
 * from all that is stored.
 *
 * @param options.startIn Where a stdio server starts: where its `client` would start it (the default), or in the trial's `work` folder.
 * @example fromConfig(new URL('../../.mcp.json', import.meta.url), 'shop')
 */
export function fromConfig(config: URL, name: string, options: Safety & { startIn?: StartIn } = {}): Server {
  if (!(config instanceof URL)) {
    throw new UsageError(`fromConfig takes a URL: new URL(${JSON.stringify(config)}, import.meta.url)`)
  }
  const { error } = optionsSchema.safeParse(options)
  if (error) throw new UsageError(`fromConfig was given wrong options:\n${z.prettifyError(error)}`)
  const { startIn = 'client', ...safety } = options
  const file = fileURLToPath(config)
  const entry = readConfigEntry(file, name)
  const fillerFor = (context: ServerContext): Filler =>
    createFiller(file, `Server "${name}" in ${file}`, entry, context)
  const label = `Server "${name}" in ${basename(file)}`
  const isSse = createSseCheck()

  const server =
    entry.transport === 'stdio'
      ? stdio((context) => {
          const fill = fillerFor(context)
          return { ...toStdio(entry, fill, startIn), ...optionsOf(label, entry, fill), ...safety }
        })
      : http(async (context) => {
          const fill = fillerFor(context)
          const address = toAddress(entry, fill)
          return {
            ...address,
            sse: entry.sse ?? (await isSse(address, context)),
            ...optionsOf(label, entry, fill),
            ...safety,
          }
        })
  return { ...server, written: writtenOf(entry), isFromConfig: true }
}

/** A secret may change between the jobs of a run. */
export function writtenOf({ command, args, url, env = {}, headers = {} }: HttpConfig): JsonObject {
  const named = (table: string, values: Environment): [string, unknown][] =>
    Object.entries(values).flatMap(([name, value]) => (isSecretName(name) ? [] : [[`${table}.${name}`, value]]))
  return { command, args, url, ...Object.fromEntries([...named('env', env), ...named('headers', headers)]) }
}

function toAddress(entry: Entry, fill: Filler): HttpConfig {
  const { url = '', headers, oauth, headersHelper } = entry
  const supplied = Object.entries(entry.supply?.(fill.sources).headers ?? {}).filter(([, value]) => value)
  return {
    url: fill.text(url),
    headers: { ...fill.table(headers), ...Object.fromEntries(supplied) },
    oauth,
    ...(headersHelper && { headersHelper, cwd: resolve(fill.sources.folder, fill.text(entry.cwd ?? '')) }),
  }
}

function optionsOf(label: string, entry: Entry, fill: Filler): Omit<HttpConfig, 'command'> {
  const { alwaysLoad, includeTools, startTimeoutS, callTimeoutS } = entry
  const excludeTools = [...new Set([...entry.excludeTools, ...(entry.turnedOffByUser?.(fill.sources) ?? [])])]
  const turnedOff = entry.disabled ? ['It is turned off in its config. It runs because it was asked for by name.'] : []
  return {
    alwaysLoad,
    includeTools,
    startTimeoutS,
    callTimeoutS,
    excludeTools: excludeTools.length > 0 ? excludeTools : undefined,
    notes: [...turnedOff, ...entry.notes, ...fill.notes].map((note) => oneLine(`${label}: ${note}`)),
  }
}

/** Asks the server once. If it does not say, the path must do. */
function createSseCheck(): (address: HttpConfig, context: ServerContext) => Promise<boolean> {
  let answer: Promise<boolean | undefined> | undefined
  return async ({ url = '', headers = {} }, { env, stateDir }) => {
    // A command that only reads the settings gives no folder.
    if (stateDir !== '') answer ??= probeSse(url, headers, env)
    return (await answer) ?? /\/sse\/?(\?|$)/.test(url)
  }
}
