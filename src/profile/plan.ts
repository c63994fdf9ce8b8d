import { join } from 'node:path'
import { AGENT_NAMES, type AgentName } from '../core/agent.ts'
import type { Experiment } from '../core/experiment.ts'
import type { Plan } from '../core/plan.ts'
import { planArms } from '../engine/run/matrix.ts'
import { readEnvironment } from '../load/dotenv.ts'
import { readSettings } from '../load/settings.ts'
import { UsageError } from '../system/errors.ts'
import { pickVariables } from '../system/process/environment.ts'
import type { Source } from './source.ts'

/** The other settings are about trials, and a profile has none. */
const SETTINGS = ['TRIALS_START_TIMEOUT_S', 'TRIALS_CALL_TIMEOUT_S']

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

/** An arm for each agent, with all the servers, and no trial. */
export function planProfile({ servers }: Source, agents: AgentName[], root: string): Plan {
  const arms = Object.fromEntries(agents.map((agent) => [agent, { agent, servers }]))
  const experiment: Experiment = { name: 'profile', arms, tasks: [] }
  const env = readEnvironment(root)
  const settings = readSettings(experiment, pickVariables(env, SETTINGS), 'profile')
  const place = { file: join(root, 'profile'), source: 'profile', packaged: false, root, runDir: root }
  return { ...place, experiment, env, settings, arms: planArms(experiment, settings), trials: [] }
}
