import { join } from 'node:path'
import type { Client } from '@modelcontextprotocol/client'
import type { PlannedArm } from '../../core/plan.ts'
import { askServers } from '../../engine/gates/on-arms.ts'
import { withRun } from '../../engine/run/launch.ts'
import { stageServers } from '../../engine/run/plan.ts'
import { resolveServerData } from '../../load/server-data.ts'
import { describeError } from '../../system/errors.ts'
import { type Call, findSafeCall, isReadOnly, type Search } from './safe-call.ts'
import { sampleArguments } from './samples.ts'
import type { Chosen } from './servers.ts'

interface Answers extends Search {
  tools: { name: string; isReadOnly: boolean }[]
  /** A call for the user to complete, where none was found. */
  draft: Call | null
}

/** What a server showed when it was started, or why it could not be. */
export type Surveyed = Chosen & (Answers | { problem: string })
export type Working = Extract<Surveyed, Answers>

export function isWorking(server: Surveyed): server is Working {
  return 'tools' in server
}

const NAME = 'example'

/** Starts each server, lists its tools, and looks for a harmless call. Each fails alone. */
export async function surveyServers(chosen: Chosen[], root: string): Promise<Surveyed[]> {
  const surveyed: Surveyed[] = []
  // One by one, so that versions of a server come to share a call: each first tries what the others answered.
  for (const one of chosen) {
    const answered = surveyed.filter(isWorking).flatMap(({ call }) => call?.tool ?? [])
    surveyed.push({
      ...one,
      ...(await survey(one, root, answered).catch((error) => ({ problem: describeError(error) }))),
    })
  }
  return surveyed
}

async function survey({ id, data }: Chosen, root: string, preferred: string[]): Promise<Answers> {
  const server = resolveServerData(data, { file: join(root, 'trials.yaml'), label: 'The server' })
  return withRun(stageServers(NAME, { [id]: { servers: { [NAME]: server } } }, root), async (run) => {
    const { results, problems } = await askServers(run, run.arms, (client) =>
      ask(client, run.arms[0]?.agent, preferred),
    )
    const answers = results[id]?.[NAME]
    if (answers) return answers
    throw new Error(problems.join('\n').replace(`Arm "${id}": `, ''))
  })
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
