import { isAbsolute, relative } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { ServerData } from '../../core/server.ts'
import { locateIn } from '../../load/config/stdio-entry.ts'
import { library } from '../../system/libraries.ts'
import { excerpt, listSome, oneLine, plural } from '../../system/text/format.ts'
import type { JsonObject } from '../../system/text/json.ts'
import type { Call } from './safe-call.ts'
import { shortId } from './servers.ts'
import type { Surveyed, Working } from './survey.ts'
import { isWorking } from './survey.ts'

/** A first experiment, as data, and what is left for the user to do in it. */
export interface Starting {
  experiment: JsonObject
  /** Lines for a comment. */
  todo: string[]
}

const MOST_TOOLS_SHOWN = 30

/** `dir` is the folder of the experiment's file. */
export function starterFor(servers: Surveyed[], compare: boolean, dir: string): Starting {
  const working = servers.filter(isWorking)
  const dataOf = (server: Surveyed): JsonObject => {
    const keeps = isWorking(server) ? server.keeps.map((path) => (isAbsolute(path) ? path : relative(dir, path))) : []
    return { ...placedIn(dir, server.data), ...(keeps.length > 0 && { data: keeps }) } as JsonObject
  }
  const byId = (value: (server: Working) => JsonObject): JsonObject =>
    Object.fromEntries(working.map((one) => [one.id, value(one)]))
  const [first, second] = working
  const isTogether = second !== undefined && !compare
  const catalogs = new Set(working.map(({ tools }) => String(tools.map(({ name }) => name).sort())))
  const arms = isTogether
    ? { arms: { together: { servers: byId(dataOf) } } }
    : first && !second
      ? { server: dataOf(first) }
      : { arms: byId((one) => ({ server: dataOf(one) })), tools: catalogs.size === 1 ? 'shared' : 'own' }

  // Servers on arms of their own share a task, if they answered the same call.
  const tasks = working.flatMap((server) => {
    const { id, call } = server
    const peers = working.filter((other) => other === server || (!isTogether && isDeepStrictEqual(other.call, call)))
    if (!call || peers[0] !== server) return []
    const isOnAll = peers.length === working.length
    return {
      id: `call_${shortId(call.tool)}${isOnAll ? '' : `_on_${id}`}`,
      ...taskFor(call, isTogether ? id : undefined),
      ...(!isTogether && !isOnAll && { applicableArms: peers.map((peer) => peer.id) }),
    }
  })
  const todo = servers.flatMap((server) => {
    if (!isWorking(server))
      return `TODO: ${server.id} did not start. Add it once it does: ${JSON.stringify(dataOf(server))}`
    if (server.call || !server.draft) return []
    const task = library('yaml').stringify([taskFor(server.draft)], { lineWidth: 0 })
    return [
      `TODO: no harmless call to ${server.id} was found. Under "tasks", add one such as:`,
      ...task.trimEnd().split('\n'),
    ]
  })
  return { experiment: { ...arms, tasks }, todo: todo.map(oneLine) }
}

function taskFor({ tool, input }: Call, server?: string): JsonObject {
  return {
    prompt: `Call the tool ${tool}${server ? ` of the server ${server}` : ''} with the arguments ${JSON.stringify(input)}, and say what it returns.`,
    calls: [{ tool, ...(server && { server }), ...(Object.keys(input).length > 0 && { input }) }],
  }
}

function placedIn(dir: string, data: ServerData): ServerData {
  const { config, command, args } = data
  if (config !== undefined) return { ...data, config: relative(dir, config) }
  const place = (word: string): string =>
    dir === '.' || isAbsolute(word) || locateIn('.', word) === word ? word : relative(dir, word)
  return { ...data, ...(command && { command: place(command) }), ...(args && { args: args.map(place) }) }
}

export function describeServer(server: Surveyed): string[] {
  const label = server.data.config === undefined ? 'The server' : `Server "${oneLine(server.name)}"`
  if (!isWorking(server)) return [`${label} is left out:`, server.problem.replace(/^/gm, '  ')]
  const { tools, call, tried, keeps } = server
  if (tools.length === 0) return [`${label} has no tool that the agent can call, so it gets no task.`]
  const names = tools.map(({ name, isReadOnly }) => (isReadOnly ? `${name} (read-only)` : name))
  const heading = oneLine(`${label} has ${plural(tools.length, 'tool')}: ${listSome(names, MOST_TOOLS_SHOWN)}`)
  return [
    heading,
    ...tried.map(
      ({ tool, input, said }) => `  ${oneLine(`Tried ${tool} ${JSON.stringify(input)}`)}: ${excerpt(said, 300)}`,
    ),
    call
      ? `  ${oneLine(`Called ${call.tool} ${JSON.stringify(call.input)}`)}`
      : `  ${tried.length > 0 ? 'None of these worked' : 'No tool is known to be harmless, so none was called'}. Its task is left to you, marked TODO.`,
    ...(keeps.length > 0
      ? [
          oneLine(
            `  Each trial will get its own copy of ${listSome(keeps, 10)}. If the server keeps anything elsewhere, correct its "data".`,
          ),
        ]
      : []),
  ]
}
