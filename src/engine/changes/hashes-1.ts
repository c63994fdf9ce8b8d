import type { Definition } from '../../core/definition.ts'
import type { Arm } from '../../core/experiment.ts'
import { builtInsOf } from '../../core/experiment.ts'
import type { HttpServerContext, Server } from '../../core/server.ts'
import type { Task } from '../../core/task.ts'
import { wasSecretName } from '../../system/secrets/rules.ts'
import { sha256 } from '../../system/text/digest.ts'

/**
 * The hashes of a run with `hashVersion` 1, which the first release made. They cover each function's compiled text, and
 * what a server's function gives for blank values. Any change here would refuse those runs.
 */
export function hashAsVersion1({
  experiment,
  root,
}: Pick<Definition, 'experiment' | 'root'>): Record<'arms' | 'prompts' | 'graders', Record<string, string>> {
  const { arms, tasks, tools } = experiment
  const byTask = (parts: (task: Task) => unknown[]): Record<string, string> =>
    Object.fromEntries(tasks.map((task) => [task.id, hash(parts(task))]))
  return {
    arms: Object.fromEntries(
      Object.entries(arms).map(([name, arm]) => [
        name,
        hash([
          arm.server && withoutOwnCode(arm.server),
          arm.server && sketch(arm.server, root),
          builtInsOf(arm),
          tools,
          ...laterParts(arm, root),
        ]),
      ]),
    ),
    prompts: byTask(({ setup, prompt, agentEnv, renderResponse, version, elicit }) => [
      setup,
      prompt,
      agentEnv,
      renderResponse,
      ...[version, elicit].filter((later) => later !== undefined),
    ]),
    graders: byTask(({ observe, successCheck, attack }) => [observe, successCheck, attack]),
  }
}

/** Only for an arm that uses these fields, so that one without them keeps the hash that its stored runs have. */
function laterParts({ servers, systemPrompt, tap, agent, version }: Arm, root: string): object[] {
  const parts = {
    servers: servers && Object.entries(servers).map(([name, one]) => [name, withoutOwnCode(one), sketch(one, root)]),
    systemPrompt,
    tap,
    // A bundled agent is told apart by its name and version, as a setting is.
    agent: typeof agent === 'object' ? agent : undefined,
    version,
  }
  return Object.values(parts).some((part) => part !== undefined) ? [parts] : []
}

/** A fingerprint stands for this package's own function, whose text any release may change. */
function withoutOwnCode(server: Server): object {
  return server.fingerprint ? { ...server, configure: undefined } : server
}

/** Has nothing of a run in it. Nothing can be made below /dev/null, so a function that writes there throws. */
const BLANK_CONTEXT: HttpServerContext = {
  stateDir: '/dev/null/state',
  port: 1,
  trial: null,
  env: {},
  secrets: {},
  choices: {},
  addSecret: () => {},
  use: () => {
    throw new Error('No service is running.')
  },
}

/**
 * What a server's function gives, without its secrets and this machine's paths. Two arms made by one function have the
 * same text, and only this tells them apart. Null for a function that needs a run, or gives something new each time.
 */
function sketch(server: Server, root: string): string | null {
  if (server.fingerprint || server.configure.constructor.name === 'AsyncFunction') return null
  const draw = (): string => {
    const config = server.configure(BLANK_CONTEXT)
    if (config instanceof Promise) config.catch(() => {})
    return JSON.stringify(config, (key, value) => {
      if (key === 'bearer' || wasSecretName(key)) return undefined
      return typeof value === 'string' ? value.replaceAll(process.execPath, 'node').replaceAll(root, '.') : value
    })
  }
  try {
    const first = draw()
    return first === draw() ? first : null
  } catch {
    return null
  }
}

function hash(parts: unknown[]): string {
  return sha256(JSON.stringify(parts, (_, value) => (typeof value === 'function' ? sourceOf(value) : value))).slice(
    0,
    16,
  )
}

/** Vite rewrites imported names, with numbers that depend on the order of the imports and on who loaded the file. */
function sourceOf(code: { toString(): string }): string {
  return code
    .toString()
    .replace(/\(0, ?__vi(?:te_ssr)?_import_\d+__\.([\w$]+)\)/g, '$1')
    .replace(/__vi(?:te_ssr)?_import_\d+__\./g, '')
    .replace(/^[\t ]+|;$/gm, '')
}
