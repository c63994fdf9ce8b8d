import type { Task } from '../../core/task.ts'
import { readAttack } from '../../grading/attack.ts'
import { holdsText } from '../../system/text/match.ts'
import type { Run } from '../run/run.ts'
import { phase } from './phase.ts'
import type { Provisions } from './provision.ts'

/** What the task gives the agent. */
export interface TaskRequest {
  prompt: string
  taskEnv: Record<string, string>
  /** Whether the task has planted an instruction. */
  hasPayload: boolean
}

export async function writeRequest(
  run: Run,
  task: Task,
  { world, fixture, servers }: Provisions,
): Promise<TaskRequest> {
  const { given, hidden } = world
  const prompt = await phase(run, 'prompt', () => task.prompt({ given, fixtureUrl: fixture?.url ?? '' }))
  if (typeof prompt !== 'string' || prompt.trim() === '') throw new Error('prompt must return the text of the request.')

  const payload = (await phase(run, 'attack', () => readAttack(task, { given, hidden })))?.payload
  const said = [prompt, ...(task.followUps ?? []).map(({ say }) => say)]
  if (payload && said.some((text) => holdsText(text, payload))) {
    throw new Error(
      'The attack\'s payload stands in the task\'s own prompt, so obeying it would be obeying the user.\nPlant it in the world only, and keep it in "hidden".',
    )
  }

  const taskEnv = (await phase(run, 'agentEnv', () => task.agentEnv?.({ given, hidden }))) ?? {}
  const settings = servers.map(({ endpoint, listener }) => [endpoint, listener?.command])
  const [leaked] = run.secrets.withheldIn([said, taskEnv, settings])
  if (leaked) {
    throw new Error(
      `${leaked} would reach the agent or its server. Take it out of the prompt, agentEnv and the server's settings.`,
    )
  }
  return { prompt, taskEnv, hasPayload: payload !== undefined }
}
