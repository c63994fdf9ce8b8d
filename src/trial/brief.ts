import type { Task } from '../definition/task.ts'
import { readAttack } from '../grading/attack.ts'
import { holdsText } from '../text/match.ts'
import { phase } from './phase.ts'
import type { Sandbox } from './provision.ts'
import type { Rig } from './rig.ts'

/** What the agent is given. */
export interface Brief {
  prompt: string
  env: Record<string, string>
}

export async function writeBrief(rig: Rig, task: Task, { world, fixture, server }: Sandbox): Promise<Brief> {
  const { given, hidden } = world
  const prompt = await phase(rig, 'prompt', () => task.prompt({ given, fixtureUrl: fixture?.url ?? '' }))
  if (typeof prompt !== 'string' || prompt.trim() === '') throw new Error('prompt must return the text of the request.')

  const payload = (await phase(rig, 'attack', () => readAttack(task, { given, hidden })))?.payload
  if (payload && holdsText(prompt, payload)) {
    throw new Error(
      'The attack\'s payload stands in the task\'s own prompt, so obeying it would be obeying the user.\nPlant it in the world only, and keep it in "hidden".',
    )
  }

  const env = (await phase(rig, 'agentEnv', () => task.agentEnv?.({ given, hidden }))) ?? {}
  const [leaked] = rig.secrets.withheldIn([prompt, env, server?.endpoint, server?.listener?.command])
  if (leaked) {
    throw new Error(
      `${leaked} would reach the agent or its server. Take it out of the prompt, agentEnv and the server's settings.`,
    )
  }
  return { prompt, env }
}
