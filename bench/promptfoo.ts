import { writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { listenOnLoopback } from '../src/system/process/loopback.ts'
import { type Cost, measure } from './measure.ts'
import type { Project } from './project.ts'

export const NO_PROMPTFOO = 'not measured: set BENCH_PROMPTFOO, and BENCH_PROMPTFOO_NODE to Node 22 or later'

const OFFLINE = {
  PROMPTFOO_DISABLE_TELEMETRY: '1',
  PROMPTFOO_DISABLE_UPDATE: '1',
  PROMPTFOO_DISABLE_SHARING: '1',
  PROMPTFOO_DISABLE_REMOTE_GENERATION: '1',
}

/** One promptfoo command over `cases` calls of the agent, each with one check. Null when there is no promptfoo. */
export function promptfooSide(project: Project, agent: string, cases: number): (() => Promise<Cost>) | null {
  const { BENCH_PROMPTFOO: script, BENCH_PROMPTFOO_NODE: node = process.execPath } = process.env
  if (!script) return null
  const config = {
    prompts: ['Save the total of order {{order}} in answer.json.'],
    providers: [`exec: ${agent}`],
    tests: Array.from({ length: cases }, (_, order) => ({
      vars: { order },
      assert: [{ type: 'contains', value: 'I have no tool' }],
    })),
  }
  writeFileSync(project.path('promptfooconfig.json'), JSON.stringify(config))
  const args = [resolve(script), 'eval', '--no-cache', '--no-share', '--no-table', '--max-concurrency', '2']
  const env = { ...project.env, ...OFFLINE, PROMPTFOO_CONFIG_DIR: project.path('promptfoo') }
  return async () => {
    // Even with telemetry off it reports that telemetry is off, so it gets a proxy that forwards nothing.
    const { url, close } = await listenOnLoopback((_, response) => response.writeHead(403).end())
    const proxied = { ...env, HTTP_PROXY: url, HTTPS_PROXY: url }
    const cost = await measure({ command: node, args, env: proxied, cwd: project.dir }).finally(close)
    if (new RegExp(`\\b${cases} passed`).test(cost.output.replaceAll(',', ''))) return cost
    throw new Error(`promptfoo did not pass ${cases} cases:\n${cost.output.slice(-2000)}`)
  }
}
