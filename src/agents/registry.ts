import type { Agent, AgentName } from '../core/agent.ts'
import { api } from './api/agent.ts'
import type { BundledAgent } from './bundled.ts'
import { claudeCode } from './claude-code/agent.ts'
import { codex } from './codex/agent.ts'
import { gemini } from './gemini/agent.ts'

export { type ApiAgentOptions, apiAgent } from './api/agent.ts'
export { readClaudeStream } from './claude-code/agent.ts'

/** The one place that may import an agent's folder, and then only its agent.ts. */
export const AGENTS = { 'claude-code': claudeCode, codex, gemini, api } satisfies Record<AgentName, BundledAgent>

export function resolveAgent(agent: AgentName | Agent): Agent {
  return typeof agent === 'string' ? AGENTS[agent] : agent
}

/**
 * The variables that hold a model's credentials, for these agents and for the default one, used or not. A server may
 * well need the key of a vendor whose agent is on no arm.
 */
export function modelSecretNames(agents: Agent[] = []): string[] {
  return [...new Set([claudeCode, ...agents].flatMap(({ secrets = [] }) => secrets))]
}
