import { type Row, timeRatio } from '../finding.ts'
import { type Cost, inTurn, measure } from '../measure.ts'
import { CHECKOUT, readRecords } from '../project.ts'

export const api: Row = async (project) => {
  let runs = 0
  /** What each run did at the servers. */
  const works = new Set<string>()
  const on = (agent: string) => async (): Promise<Cost> => {
    const name = `run-${++runs}`
    const env = { ...project.env, TRIALS_GITHUB: 'embedded', TRIALS_AGENT: agent, TRIALS_RUN: name }
    const cost = await measure({ command: 'npx', args: ['vitest', 'run', '--project', 'github'], env, cwd: CHECKOUT })
    const records = readRecords(project.path('out/github', name))
    const served = records.map(({ metrics }) => metrics.toolCalls.flatMap(({ server, tool }) => (server ? tool : [])))
    works.add(JSON.stringify(served.map(String).sort()))
    if (works.size > 1) throw new Error(`On ${agent}, the scripts made other calls than in an earlier run.`)
    return cost
  }
  const [loop, claudeCode] = await inTurn(3, on('api'), on('claude-code'))
  return [timeRatio('The scripted matrix on api, against Claude Code', loop, claudeCode, 0.6)]
}
