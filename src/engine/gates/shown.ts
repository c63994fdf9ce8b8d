import { nameForModel } from '../../agents/tool-names.ts'
import type { ModelRequest, ModelTool } from '../../core/model-request.ts'
import type { ListedTool } from '../../core/tap-hooks.ts'
import { mapStrings, stringsIn } from '../../system/text/json.ts'
import type { Survey } from './survey.ts'

// A survey's wire beside its first request: what the servers said of themselves, and what the model got of that.

export interface ShownTool {
  listed: ListedTool
  /** Undefined when the model got no definition of it. */
  shown: ModelTool | undefined
}

export interface ShownServer {
  name: string
  tools: ShownTool[]
  instructions: string
  /** The text of the request in which the instructions stand, if any does. */
  shownInstructions: string | undefined
}

/** The work folder is new at each start, and would make equal requests differ in their tokens. */
export function withoutFolder<T>({ workspace: { root } }: Pick<Survey, 'workspace'>, value: T): T {
  const slug = root.replace(/[^A-Za-z0-9]/g, '-')
  return mapStrings(value, (text) => text.replaceAll(root, '/folder').replaceAll(slug, '-folder'))
}

/** What the model read of the first request. Undefined for an agent that plays no scripts. */
export function firstRequest(survey: Survey): ModelRequest | undefined {
  const [request] = survey.session.sent.requests
  if (!request) return undefined
  const system = request.system.filter(({ text = '' }) => !survey.arm.agent.scripted?.isBookkeeping?.(text))
  return withoutFolder(survey, { ...request, system, tools: request.tools.filter((tool) => !tool.defer_loading) })
}

export function findShown(survey: Survey): ShownServer[] {
  const request = firstRequest(survey)
  const offered = [...(request?.tools ?? []), ...withoutFolder(survey, survey.session.sent.lookedUp)]
  const byName = new Map(offered.map((tool) => [tool.name, tool]))
  const texts = stringsIn([request?.system, request?.messages, request?.tools])
  return survey.servers.map(({ name: server, introduction }) => {
    const { tools = [], instructions = '' } = withoutFolder(survey, introduction) ?? {}
    const opening = instructions.trim().split('\n')[0]?.slice(0, 40) ?? ''
    const holders = opening === '' ? [] : texts.filter((text) => text.includes(opening))
    const take = (listed: ListedTool): ShownTool => {
      const name = nameForModel(survey.arm.agent, { server, tool: listed.name })
      const shown = byName.get(name)
      // Of two tools that get one name, the agent keeps one.
      const isTwin = (other: ListedTool): boolean =>
        other !== listed &&
        other.description === shown?.description &&
        nameForModel(survey.arm.agent, { server, tool: other.name }) === name
      return {
        listed,
        shown: shown && shown.description !== listed.description && tools.some(isTwin) ? undefined : shown,
      }
    }
    return {
      name: server,
      tools: tools.map(take),
      instructions,
      shownInstructions: holders.toSorted((x, y) => keptLength(instructions, y) - keptLength(instructions, x))[0],
    }
  })
}

/** How many characters from the start of `written` stand unchanged in `shown`. White space around it is no part of it. */
export function keptLength(written: string, shown: string): number {
  const text = written.trim()
  if (shown.includes(text)) return text.length
  let [kept, lost] = [0, text.length]
  while (lost - kept > 1) {
    const middle = Math.floor((kept + lost) / 2)
    if (shown.includes(text.slice(0, middle))) kept = middle
    else lost = middle
  }
  return kept
}

/** What became of a text: the part that the model got, and how the rest was lost. */
export interface Fate {
  kept: string
  loss: 'none' | 'normalised' | 'cut' | 'middle' | 'all'
}

/** Enough characters to be no coincidence. */
const TELLING = 20

export function fateOf(written: string, shown: string): Fate {
  const text = written.trim()
  if (shown.includes(text)) return { kept: text, loss: 'none' }
  const plain = text
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .trim()
  if (shown.includes(plain)) return { kept: plain, loss: 'normalised' }
  const [start = ''] = [text, plain]
    .map((one) => one.slice(0, keptLength(one, shown)))
    .sort((x, y) => y.length - x.length)
  if (start.length < TELLING) return { kept: '', loss: 'all' }
  // In a text that repeats itself, the end is in the start too.
  const end = text.slice(-TELLING)
  return { kept: start, loss: shown.includes(end) && !start.includes(end) ? 'middle' : 'cut' }
}

/** The part of a server's instructions that the model got. */
export function instructionsShown({ instructions, shownInstructions = '' }: ShownServer): string {
  return fateOf(instructions, shownInstructions).kept
}
