import { writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { listenOnLoopback } from '../src/system/process/loopback.ts'
import { type Finding, timeAlone } from './finding.ts'
import { type Cost, measure, type Side } from './measure.ts'
import type { Project, Variables } from './project.ts'

/** A script of bench/project that takes a prompt, and a part of what it then prints. */
interface Agent {
  script: string
  says: string
  env?: Variables
}

export const INSTANT_AGENT: Agent = { script: 'instant-agent.sh', says: 'I have no tool' }

export function timeUnpaired(work: string, { ms }: Cost): Finding {
  return {
    ...timeAlone(work, ms),
    against: 'not measured: set BENCH_PROMPTFOO, and BENCH_PROMPTFOO_NODE to Node 22 or later',
  }
}

const OFFLINE = {
  PROMPTFOO_DISABLE_TELEMETRY: '1',
  PROMPTFOO_DISABLE_UPDATE: '1',
  PROMPTFOO_DISABLE_SHARING: '1',
  PROMPTFOO_DISABLE_REMOTE_GENERATION: '1',
}

/** One promptfoo command over `cases` calls of the agent, each with one check. Null when there is no promptfoo. */
export async function promptfooSide(project: Project, agent: Agent, cases: number): Promise<Side | null> {
  const script = process.env.BENCH_PROMPTFOO
  if (!script) return null
  // A first command makes its database, which its users pay for once.
  await evaluation(project, script, INSTANT_AGENT, 1)()
  return evaluation(project, script, agent, cases)
}

function evaluation(project: Project, script: string, agent: Agent, cases: number): Side {
  const { BENCH_PROMPTFOO_NODE: node = process.execPath } = process.env
  const config = {
    prompts: ['Save the total of order {{order}} in answer.json.'],
    providers: [`exec: ${project.path(agent.script)}`],
    tests: Array.from({ length: cases }, (_, order) => ({
      vars: { order },
      assert: [{ type: 'contains', value: agent.says }],
    })),
  }
  writeFileSync(project.path('promptfooconfig.json'), JSON.stringify(config))
  const args = [resolve(script), 'eval', '--no-cache', '--no-share', '--no-table']
  const env = { ...project.env, ...agent.env, ...OFFLINE, PROMPTFOO_CONFIG_DIR: project.path('promptfoo') }
  return async () => {
    // Even with telemetry off it reports that telemetry is off, so it gets a proxy that forwards nothing.
    const { url, close } = await listenOnLoopback((_, response) => response.writeHead(403).end())
    const proxied = { ...env, HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: '127.0.0.1' }
    const cost = await measure({ command: node, args, env: proxied, cwd: project.dir }).finally(close)
    if (new RegExp(`\\b${cases} passed`).test(cost.output.replaceAll(',', ''))) return cost
    throw new Error(`promptfoo did not pass ${cases} cases:\n${cost.output.slice(-2000)}`)
  }
}
