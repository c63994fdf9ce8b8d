import type { HttpConfig, HttpServerContext, Server } from '../../core/server.ts'
import type { Service } from '../../core/service.ts'
import type { Redactor } from '../../system/secrets/redactor.ts'
import { isSecretName } from '../../system/secrets/rules.ts'
import { hashJson } from '../../system/text/digest.ts'
import { isObject } from '../../system/text/json.ts'
import type { NamedFile } from './server-files.ts'
import { filesNamedBy } from './server-files.ts'
import { pathRemover, withoutVolatile } from './volatile.ts'

/** What a server's function gave: a hash for each field, such as `args` or `env.MAX_TOKENS`. Null for one that varies. */
export type Resolved = Record<string, string | null>

export interface Resolving {
  root: string
  /** The experiment's folder. */
  dir: string
  redactor: Redactor
  /** A new one at each call, with a folder and a port of its own. */
  makeContext(): Promise<HttpServerContext>
}

/** Variables that say where a server runs, and not what it does. */
const OF_THE_MACHINE = /^(PATH|HOME|USER|LOGNAME|SHELL|PWD|TMPDIR|DISPLAY|SSH_AUTH_SOCK|(XDG|DOCKER)_\w+|\w+_PROXY)$/i
const PORT_NAME = /(^|[_-])port$|^-p$/i

/** Calls the function twice, since what differs between two calls cannot identify it. Null when it throws. */
export async function resolveServer(
  server: Server,
  resolving: Resolving,
): Promise<{ fields: Resolved; files: NamedFile[] } | null> {
  try {
    const [first, second] = [await readFields(server, resolving), await readFields(server, resolving)]
    const names = [...new Set([...first.fields.keys(), ...second.fields.keys()])].sort()
    return {
      fields: Object.fromEntries(
        names.map((name) => [name, hashAgreed(first.fields.get(name), second.fields.get(name))]),
      ),
      files: first.files.filter(({ path }) => second.files.some((file) => file.path === path)),
    }
  } catch {
    return null
  }
}

function hashAgreed(first: string[] = [], second: string[] = []): string | null {
  const agreed = first.filter((word, index) => word === second[index])
  return agreed.length === 0 ? null : hashJson(agreed)
}

/** Each field as a list of words, without those that belong to this job or this machine. */
async function readFields(
  server: Server,
  { root, dir, redactor, makeContext }: Resolving,
): Promise<{ fields: Map<string, string[]>; files: NamedFile[] }> {
  const context = await makeContext()
  const ofTheJob = new Set([String(context.port)])
  const use = <T>(service: Service<T>): T => watch(context.use(service), ofTheJob)
  const config: HttpConfig = await server.configure({ ...context, use })
  context.findSecrets(config)

  const withoutPaths = pathRemover(root)
  const longestFirst = [...ofTheJob].sort((a, b) => b.length - a.length)
  const settle = (value: unknown, name = ''): string[] => {
    const text = String(value)
    if (ofTheJob.has(text) || isSecretName(name) || (PORT_NAME.test(name) && /^\d+$/.test(text))) return []
    const own = longestFirst.reduce((left, part) => left.replaceAll(part, 'JOB'), text)
    return [withoutVolatile(withoutPaths(redactor.text(own)))]
  }
  const settleArgument = (word: string, index: number, words: string[]): string[] => {
    const [, name, value] = /^([\w-]+)(?:=|: )(.*)$/s.exec(word) ?? []
    if (name !== undefined && !ofTheJob.has(word)) return [[name, ...settle(value, name)].join('=')]
    const flag = words[index - 1] ?? ''
    return settle(word, /^-[\w-]+$/.test(flag) && !word.startsWith('-') ? flag : '')
  }

  const { command, args = [], url, env = {}, headers = {}, includeTools, excludeTools, callTimeoutS } = config
  const flags = { alwaysLoad: config.alwaysLoad || undefined, sse: config.sse || undefined }
  const scope = typeof config.oauth === 'object' ? config.oauth.scope : undefined
  const plain = {
    command,
    url,
    cwd: config.cwd,
    includeTools,
    excludeTools,
    callTimeoutS,
    scope,
    data: config.data,
    ...flags,
  }
  const values = [
    ...Object.entries(plain).map(([name, value]) => ({ field: name, name, value })),
    ...Object.entries(env).map(([name, value]) => ({ field: `env.${name}`, name, value })),
    ...Object.entries(headers).map(([name, value]) => ({ field: `headers.${name}`, name, value })),
  ].filter(({ name, value }) => value !== undefined && !OF_THE_MACHINE.test(name))
  const fields = new Map([
    ['args', ['', ...args.flatMap(settleArgument)]],
    ...values.map(({ field, name, value }): [string, string[]] => [field, settle(value, name)]),
  ])
  return { fields, files: filesNamedBy(config, dir) }
}

/** A shorter value is a flag or a count, and could be part of any text. */
const SHORTEST_SUPPLIED = 4
const DEEPEST_SUPPLIED = 4

/** A service starts anew in each job, so what it supplies may differ. This notes its values and its methods' results. */
function watch<T>(service: T, supplied: Set<string>): T {
  const note = <V>(value: V, depth = 0): V => {
    if (value instanceof Promise) value.then(note, () => {})
    else if (value instanceof URL) note(value.href)
    else if (isObject(value) && depth < DEEPEST_SUPPLIED && !ArrayBuffer.isView(value)) {
      // The numbers in a live object, such as an HTTP server's limits, may equal a setting by chance.
      const isData = Array.isArray(value) || value.constructor === Object
      for (const item of Object.values(value)) if (isData || typeof item !== 'number') note(item, depth + 1)
    } else if (['string', 'number'].includes(typeof value) && String(value).length >= SHORTEST_SUPPLIED) {
      supplied.add(String(value))
    }
    return value
  }
  note(service)
  // A proxy may not stand in for the methods of a frozen object.
  if (!isObject(service) || Object.isFrozen(service)) return service
  return new Proxy(service, {
    get: (target, key) => {
      const member: unknown = Reflect.get(target, key)
      return typeof member === 'function' ? (...args: unknown[]) => note(member.apply(target, args)) : note(member)
    },
  })
}
