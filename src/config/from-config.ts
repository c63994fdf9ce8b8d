import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parse } from 'dotenv'
import {
  type HttpConfig,
  http,
  type Server,
  type ServerContext,
  type StdioConfig,
  stdio,
} from '../definition/server.ts'
import { UsageError } from '../errors/errors.ts'
import type { Environment } from '../process/environment.ts'
import { isPlainWord, isSecretName, MIN_SECRET_LENGTH, passwordInUrl, wasSecretName } from '../secrets/rules.ts'
import { sha256 } from '../text/digest.ts'
import { isFile, readSavedText } from './files.ts'
import { type ConfigEntry, readConfigEntry, workspaceOf } from './mcp-config.ts'

/**
 * A server from an MCP config of Claude Code, Claude Desktop, Cursor or VS Code. The file is read when the run starts,
 * so none of its secrets stands in your code, and they are redacted from all that is stored.
 *
 * @example fromConfig(new URL('../../.mcp.json', import.meta.url), 'shop')
 */
export function fromConfig(config: URL, name: string): Server {
  if (!(config instanceof URL)) {
    throw new UsageError(`fromConfig takes a URL: new URL(${JSON.stringify(config)}, import.meta.url)`)
  }
  const file = fileURLToPath(config)
  const entry = readConfigEntry(file, name)
  const server =
    entry.transport === 'stdio'
      ? stdio((context) => toStdio(entry, createExpander(file, name, context)))
      : http((context) => toHttp(entry, createExpander(file, name, context)))
  const variables = Object.entries({ ...entry.env, ...entry.headers }).filter(([key]) => !wasSecretName(key))
  return { ...server, fingerprint: sha256(JSON.stringify([entry.command, entry.args, entry.url, variables])) }
}

interface Expander {
  workspace: string
  /** Fills in the variables. `key` is what the value is called, which says whether it is a secret. */
  text(value: string, key?: string): string
  table(values: Environment): Environment
}

function toStdio({ command = '', args, env, envFile, alwaysLoad }: ConfigEntry, expand: Expander): StdioConfig {
  // The user's client starts the server in the workspace, and a trial does not.
  const locate = (word: string): string => {
    const path = resolve(expand.workspace, word)
    return /^\.\.?(\/|$)/.test(word) || (/[./]/.test(word) && existsSync(path)) ? path : word
  }
  const envPath = envFile && resolve(expand.workspace, expand.text(envFile))
  if (envPath && !isFile(envPath)) throw new UsageError(`Its envFile ${envPath} does not exist.`)
  return {
    command: locate(expand.text(command)),
    args: args.map((word, index) =>
      locate(
        expand.text(word, /^--/.test(args[index - 1] ?? '') && !word.startsWith('-') ? args[index - 1] : undefined),
      ),
    ),
    env: expand.table({ ...(envPath ? parse(readSavedText(envPath)) : {}), ...env }),
    alwaysLoad,
  }
}

function toHttp({ url = '', headers, alwaysLoad }: ConfigEntry, expand: Expander): HttpConfig {
  return { url: expand.text(url), headers: expand.table(headers), alwaysLoad }
}

function createExpander(file: string, server: string, { env, addSecret }: ServerContext): Expander {
  const workspace = workspaceOf(file)
  const editors: Environment = {
    workspaceFolder: workspace,
    workspaceFolderBasename: basename(workspace),
    get userHome() {
      return env.HOME ?? homedir()
    },
    pathSeparator: sep,
    '/': sep,
  }
  const protect = (name: string, value: string): void => {
    const secret = value.replace(/^(Bearer|Basic|token)\s+/i, '')
    if (isSecretName(name) && secret.length >= MIN_SECRET_LENGTH && !isPlainWord(secret)) {
      addSecret(name.replace(/^-+/, '').replace(/\W/g, '_'), secret)
    }
  }
  const lookUp = (_: string, reference: string): string => {
    const [, name = '', fallback] = /^(?:env:)?(.*?)(?::-(.*))?$/s.exec(reference) ?? []
    const value = editors[name] ?? (env[name] || fallback)
    if (value === undefined) {
      const fix = name.startsWith('input:')
        ? 'Only an editor can ask for that. Use an environment variable in its place.'
        : 'Set it in the environment, or in .env.'
      throw new UsageError(`Server "${server}" in ${file} needs \${${name}}. ${fix}`)
    }
    protect(name, value)
    return value
  }
  const text = (value: string, key = ''): string => {
    const expanded = value.replace(/\$\{([^}]+)\}/g, lookUp)
    protect(key, expanded)
    // As in --token=…, ?api_key=…, "Authorization: Bearer …" and postgres://user:…@host.
    for (const [, name = '', secret = ''] of expanded.matchAll(
      /([\w-]+)(?:=|: ?)((?:Bearer )?[^\s&=?]+=*)(?=$|[\s&])/g,
    )) {
      protect(name, secret)
    }
    protect('password', passwordInUrl(expanded) ?? '')
    return expanded
  }
  const table = (values: Environment): Environment =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value && text(value, key)]))
  return { workspace, text, table }
}
