import { AGENT_NAMES, type AgentName } from '../core/agent.ts'
import type { Stage } from '../core/plan.ts'
import { stageServers } from '../engine/run/plan.ts'
import { UsageError } from '../system/errors.ts'
import type { Source } from './source.ts'

export function splitList(text: string | undefined): string[] {
  return text?.split(',').map((item) => item.trim()) ?? []
}

export function chooseAgents(text = 'claude-code'): AgentName[] {
  return [...new Set(splitList(text))].map((wanted) => {
    const name = AGENT_NAMES.find((known) => known === wanted.toLowerCase())
    if (!name)
      throw new UsageError(`--agent names "${wanted}", which is unknown. Choose from: ${AGENT_NAMES.join(', ')}`)
    return name
  })
}

/** An arm for each agent, with all the servers. */
export function stageProfile({ servers }: Source, agents: AgentName[], root: string): Stage {
  return stageServers('profile', Object.fromEntries(agents.map((agent) => [agent, { agent, servers }])), root)
}
