import type { Client } from '@modelcontextprotocol/client'
import type { PlannedArm } from '../../core/plan.ts'
import { askServers } from '../../engine/gates/on-arms.ts'
import { withRun } from '../../engine/run/launch.ts'
import type { Run } from '../../engine/run/run.ts'
import { UsageError } from '../../system/errors.ts'
import { type Call, findSafeCall, isReadOnly, type Search } from './safe-call.ts'
import { sampleArguments } from './samples.ts'
import { type Chosen, planWithoutTrials } from './servers.ts'

interface Answers extends Search {
  tools: { name: string; isReadOnly: boolean }[]
  /** A call for the user to complete, where none was found. */
  draft: Call | null
}

/** What a server showed when it was started, or why it could not be. */
export type Surveyed = Pick<Chosen, 'name' | 'id'> & { isStdio: boolean } & (Answers | { problem: string })
export type Working = Extract<Surveyed, Answers>

export function isWorking(server: Surveyed): server is Working {
  return 'tools' in server
}

/** Starts each server, lists its tools, and looks for a harmless call. */
export function surveyServers(chosen: Chosen[], root: string): Promise<Surveyed[]> {
  return withRun(planWithoutTrials(chosen, root), async (run) => {
    const surveyed: Surveyed[] = []
    // One by one, so that versions of a server come to share a call: each first tries what the others answered.
    for (const { server, name, id } of chosen) {
      const answered = surveyed.filter(isWorking).flatMap(({ call }) => call?.tool ?? [])
      const found = server instanceof UsageError ? { problem: server.message } : await surveyArm(run, id, answered)
      surveyed.push({ name, id, isStdio: 'transport' in server && server.transport === 'stdio', ...found })
    }
    return surveyed
  })
}

async function surveyArm(run: Run, id: string, preferred: string[]): Promise<Answers | { problem: string }> {
  const arms = run.arms.filter(({ name }) => name === id)
  const { results, problems } = await askServers(run, arms, (client) => ask(client, arms[0]?.agent, preferred))
  return results[id]?.[run.experiment.name] ?? { problem: problems.join('\n').replace(`Arm "${id}": `, '') }
}

async function ask(client: Client, agent: PlannedArm['agent'] | undefined, preferred: string[]): Promise<Answers> {
  const listed = client.getServerCapabilities()?.tools ? (await client.listTools()).tools : []
  const usable = listed.filter(
    (tool) => !agent?.caveat?.({ server: 'example', tool: JSON.parse(JSON.stringify(tool)) }),
  )
  const readOnly = usable.filter((tool) => isReadOnly(tool, client.getServerVersion()?.name ?? ''))
  const [first] = [...readOnly, ...usable]
  return {
    tools: usable.map((tool) => ({ name: tool.name, isReadOnly: readOnly.includes(tool) })),
    draft: first ? { tool: first.name, input: sampleArguments(first) } : null,
    ...(await findSafeCall(client, readOnly, preferred)),
  }
}
