import { sum } from 'd3-array'
import { UsageError } from '../system/errors.ts'
import { findToolChanges, type ToolChange, type ToolDefinition } from '../tools/mcp/tool-changes.ts'
import { type Break, findBreaks } from './breaking.ts'
import type { AgentProfile, Profile } from './profile.ts'

export type Growth = { unit: 'tokens' | 'share'; amount: number; text: string }

export interface AgentChange {
  name: string
  /** In tokens. For an agent that defers definitions these are what looking up every tool would take. */
  before: number
  after: number
  /** Null without a limit. */
  isWithinLimit: boolean | null
  changes: ToolChange[]
  breaking: Break[]
  /** What differs besides the servers. */
  warnings: string[]
}

export function readGrowth(text: string | undefined): Growth | null {
  if (text === undefined) return null
  const [, amount, percent] = /^(\d+(?:\.\d+)?)\s*(%?)$/.exec(text.trim()) ?? []
  if (amount === undefined || (!percent && amount.includes('.'))) {
    throw new UsageError(
      `--max-growth is "${text}". Expected a percentage such as 5%, or a number of tokens such as 200.`,
    )
  }
  return percent
    ? { unit: 'share', amount: Number(amount) / 100, text: `${amount}%` }
    : { unit: 'tokens', amount: Number(amount), text: `${amount} tokens` }
}

/** Throws, before anything is started, for a saved profile whose figures mean something else. */
export function checkComparable(saved: Profile, path: string, agents: string[], counting: string): void {
  const again = `Save it again with the same options, or profile with those that made it.`
  if (saved.counting !== counting) {
    throw new UsageError(`${path} was counted with ${saved.counting}, and this profile with ${counting}.\n${again}`)
  }
  const theirs = saved.agents.map(({ name }) => name)
  const lacking = agents.filter((name) => !theirs.includes(name))
  if (lacking.length > 0)
    throw new UsageError(
      `${path} is a profile on ${theirs.join(' and ')}, and not on ${lacking.join(' or ')}.\n${again}`,
    )
}

export function compareProfiles(saved: Profile, now: Profile, limit: Growth | null): AgentChange[] {
  return now.agents.flatMap((agent) =>
    saved.agents.filter(({ name }) => name === agent.name).map((old) => compareAgents(old, agent, limit)),
  )
}

function compareAgents(old: AgentProfile, now: AgentProfile, limit: Growth | null): AgentChange {
  const names = (agent: AgentProfile): string =>
    agent.servers
      .map(({ name }) => name)
      .sort()
      .join(', ')
  const isNamed = old.servers.length > 1 || now.servers.length > 1
  const [before = 0, after = 0] = [old, now].map((agent) =>
    old.defers || now.defers ? sum(agent.servers, ({ tokens }) => tokens) : agent.tokens,
  )
  const { breaking, unchecked } = findBreaks(old, now)
  const warnings = [
    old.version !== now.version &&
      `The saved profile is from ${old.name} ${old.version}, and this one from ${now.version}. The agent may account for some of the change.`,
    old.model !== now.model && `The saved profile is for the model ${old.model}, and this one for ${now.model}.`,
    names(old) !== names(now) &&
      `The saved profile has the servers ${names(old)}, and this one ${names(now)}. A server's name is part of each tool's.`,
  ]
  return {
    name: now.name,
    before,
    after,
    isWithinLimit: limit && after - before <= limit.amount * (limit.unit === 'share' ? before : 1),
    changes: findToolChanges(definitionsOf(old, isNamed), definitionsOf(now, isNamed)),
    breaking,
    warnings: [...warnings.filter((warning) => warning !== false), ...unchecked],
  }
}

function definitionsOf({ servers }: AgentProfile, isNamed: boolean): ToolDefinition[] {
  return servers.flatMap(({ name, tools, instructions }) => {
    const prefix = isNamed ? `${name}/` : ''
    const own = { label: `${prefix}(instructions)`, tokens: instructions.tokens, description: instructions.text }
    return [
      ...(instructions.text === '' ? [] : [own]),
      ...tools.map((tool) => ({ ...tool, label: prefix + tool.name })),
    ]
  })
}
