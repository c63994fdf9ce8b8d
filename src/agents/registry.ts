import type { Agent, AgentName, ApiAgentData } from '../core/agent.ts'
import { api, apiAgent } from './api/agent.ts'
import type { BundledAgent } from './bundled.ts'
import { claudeCode } from './claude-code/agent.ts'
import { codex } from './codex/agent.ts'
import { gemini } from './gemini/agent.ts'

export { type ApiAgentOptions, apiAgent, locateModel } from './api/agent.ts'
export { readClaudeStream } from './claude-code/agent.ts'

/** The one place that may import an agent's folder, and then only its agent.ts. */
export const AGENTS = { 'claude-code': claudeCode, codex, gemini, api } satisfies Record<AgentName, BundledAgent>

/** By their settings, since arms are taken to share an agent when they have the same object. */
const configured = new Map<string, Agent>()

export function resolveAgent(agent: AgentName | Agent | ApiAgentData): Agent {
  if (typeof agent === 'string') return AGENTS[agent]
  if ('run' in agent) return agent
  const { name: _, ...options } = agent
  const key = JSON.stringify(Object.entries(options).sort())
  const made = configured.get(key) ?? apiAgent(options)
  configured.set(key, made)
  return made
}

/**
 * The variables that hold a model's credentials, for these agents and for the default one, used or not. A server may
 * well need the key of a vendor whose agent is on no arm.
 */
export function modelSecretNames(agents: Agent[] = []): string[] {
  return [...new Set([claudeCode, ...agents].flatMap(({ secrets = [] }) => secrets))]
}
