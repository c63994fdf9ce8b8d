import { basename, join, relative } from 'node:path'
import type { Client } from '@modelcontextprotocol/client'
import type { PlannedArm, Stage } from '../../core/plan.ts'
import { isHarmless, onlyReads } from '../../core/writes.ts'
import { askServers, onArms } from '../../engine/gates/on-arms.ts'
import { withRun } from '../../engine/run/launch.ts'
import { stageServers } from '../../engine/run/plan.ts'
import { resolveServerData } from '../../load/server-data.ts'
import { describeError } from '../../system/errors.ts'
import { isUnder } from '../../system/files.ts'
import { listData } from '../../tools/mcp/data/originals.ts'
import { type Call, findSafeCall, type Search } from './safe-call.ts'
import { sampleArguments } from './samples.ts'
import type { Chosen } from './servers.ts'

interface Answers extends Search {
  /** The paths in its settings that seem to hold its data, from the current folder. */
  keeps: string[]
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

async function ask(
  client: Client,
  agent: PlannedArm['agent'] | undefined,
  preferred: string[],
): Promise<Omit<Answers, 'keeps'>> {
  const listed = client.getServerCapabilities()?.tools ? (await client.listTools()).tools : []
  const usable = listed.filter(
    (tool) => !agent?.caveat?.({ server: 'example', tool: JSON.parse(JSON.stringify(tool)) }),
  )
  const server = client.getServerVersion()?.name ?? ''
  const readOnly = usable.filter((tool) => onlyReads(tool, server))
  const [first] = [...readOnly, ...usable]
  return {
    tools: usable.map((tool) => ({ name: tool.name, isReadOnly: readOnly.includes(tool) })),
    draft: first ? { tool: first.name, input: sampleArguments(first) } : null,
    ...(await findSafeCall(
      client,
      readOnly.filter((tool) => isHarmless(tool, server)),
      preferred,
    )),
  }
}

/** Such a file says where the data is, and holds none. */
const SETTINGS_FILE = /config|settings|credential|secret|token|\.(env|pem|key|crt|toml|ya?ml|ini)$/i

async function survey({ id, data }: Chosen, root: string, preferred: string[]): Promise<Answers> {
  const stageOf = (keeps: string[]): Stage => {
    const server = resolveServerData(
      { ...data, ...(keeps.length > 0 && { data: keeps }) },
      { file: join(root, 'trials.yaml'), label: 'The server' },
    )
    return stageServers(NAME, { [id]: { servers: { [NAME]: server } } }, root)
  }
  const opened = await withRun(stageOf([]), (run) => onArms(run, run.arms, async ({ servers }) => servers[0]?.guarded))
  const { paths = [], isLocal } = opened.results[id] ?? {}
  // `data` vouches that nothing else is behind the server, so it is proposed only where that is likely.
  const isData = (path: string): boolean => !SETTINGS_FILE.test(basename(path)) && !isUnder(path, root) && fits(path)
  const keeps =
    isLocal && paths.every(isData) ? paths.map((path) => (isUnder(root, path) ? relative(root, path) : path)) : []
  return withRun(stageOf(keeps), async (run) => {
    const { results, problems } = await askServers(run, run.arms, (client) =>
      ask(client, run.arms[0]?.agent, preferred),
    )
    const answers = results[id]?.[NAME]
    if (answers) return { ...answers, keeps }
    throw new Error(problems.join('\n').replace(`Arm "${id}": `, ''))
  })
}

function fits(path: string): boolean {
  try {
    return Boolean(listData(path))
  } catch {
    return false
  }
}
