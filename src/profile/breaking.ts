import { formatCount } from '../system/text/format.ts'
import { type ArgumentBreak, findArgumentBreaks } from './arguments.ts'
import type { AgentProfile, CallProfile, ServerProfile } from './profile.ts'

/** A change after which something that worked does not. */
export interface Break {
  kind: 'tool-removed' | 'tool-dropped' | ArgumentBreak['kind'] | 'call-fails' | 'call-grew'
  server: string
  tool: string
  message: string
}

/** Results vary with the data behind them, so a call has grown only past both of these. */
const [GROWTH_FACTOR, GROWTH_TOKENS] = [1.5, 100]

/** `unchecked` says what the two profiles do not let it compare. */
export function findBreaks(old: AgentProfile, now: AgentProfile): { breaking: Break[]; unchecked: string[] } {
  const unchecked = new Set<string>()
  const isAlone = old.servers.length === 1 && now.servers.length === 1
  const breaking = old.servers.flatMap((before) => {
    const after = now.servers.find(({ name }) => isAlone || name === before.name)
    const breaks = [...compareTools(before, after, unchecked), ...(after ? compareCalls(before, after, unchecked) : [])]
    return breaks.map((one) => ({ ...one, server: before.name }))
  })
  return { breaking, unchecked: [...unchecked] }
}

type Found = Omit<Break, 'server'>

function compareTools(before: ServerProfile, after: ServerProfile | undefined, unchecked: Set<string>): Found[] {
  const tools = new Map(after?.tools.map((tool) => [tool.name, tool]))
  const dropped = new Set(after?.findings.flatMap(({ kind, tool }) => (kind === 'dropped' ? tool : [])))
  return [...new Map(before.tools.map((tool) => [tool.name, tool]))].flatMap(([tool, old]): Found[] => {
    const now = tools.get(tool)
    if (!now) {
      return dropped.has(tool)
        ? [{ kind: 'tool-dropped', tool, message: 'The agent now drops the tool.' }]
        : [{ kind: 'tool-removed', tool, message: 'The tool is gone.' }]
    }
    // An older profile has a schema only as the model got it.
    const part = old.inputSchema === undefined ? 'schema' : 'inputSchema'
    if (old[part] !== undefined) return findArgumentBreaks(old[part], now[part]).map((one) => ({ ...one, tool }))
    unchecked.add('The saved profile has no schemas, so arguments were not compared. Save it again.')
    return []
  })
}

function compareCalls(before: ServerProfile, after: ServerProfile, unchecked: Set<string>): Found[] {
  const left = [...after.calls]
  return before.calls.flatMap((old) => {
    const index = left.findIndex(
      ({ tool, inputHash }) => tool === old.tool && inputHash === (old.inputHash ?? inputHash),
    )
    const [now] = index === -1 ? [] : left.splice(index, 1)
    if (!now && after.tools.some(({ name }) => name === old.tool))
      unchecked.add(
        'Some calls of the saved profile were not made now, so they were not compared. Give both the same --calls.',
      )
    return now && !old.isError ? compareCall(old, now) : []
  })
}

function compareCall(old: CallProfile, { tool, isError, sent, findings }: CallProfile): Found[] {
  if (isError) return [{ kind: 'call-fails', tool, message: `A sample call now fails. ${findings[0] ?? ''}`.trim() }]
  if (!old.sent) return []
  const { tokens } = old.sent
  if (sent && sent.tokens <= Math.max(tokens * GROWTH_FACTOR, tokens + GROWTH_TOKENS)) return []
  const size = sent ? `${formatCount(sent.tokens)} tokens` : 'too many tokens to count'
  return [
    { kind: 'call-grew', tool, message: `The result of a sample call grew from ${formatCount(tokens)} to ${size}.` },
  ]
}
