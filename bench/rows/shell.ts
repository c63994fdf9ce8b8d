import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { onArms } from '../../src/engine/gates/on-arms.ts'
import { withRun } from '../../src/engine/run/launch.ts'
import { stageServers } from '../../src/engine/run/plan.ts'
import { resolveShell } from '../../src/load/shell-data.ts'
import { runConfined } from '../../src/tools/shell/run-confined.ts'
import type { Finding, Row } from '../finding.ts'
import { inTurn, type Side } from '../measure.ts'

const ROUNDS = 41
const COMMAND = 'git --version'

const timed =
  (run: () => Promise<string>): Side =>
  async () => {
    const start = performance.now()
    if (!(await run()).startsWith('git version')) throw new Error('The command failed.')
    return { ms: performance.now() - start, peakMb: null }
  }

/** What confining a command adds to it. */
export const shell: Row = async (project) => {
  const findings: Finding[] = []
  for (const hosts of [[], ['127.0.0.1:8080']]) {
    const server = resolveShell(
      { commands: ['git'], hosts, writes: 'allow' },
      { file: project.path('trials.yaml'), label: 'The shell' },
    )
    const { results, problems } = await withRun(
      stageServers('bench', { cli: { servers: { shell: server } } }, project.dir),
      (run) =>
        onArms(run, run.arms, async ({ servers }) => {
          const confinement = servers[0]?.confinement
          return (
            confinement &&
            inTurn(
              ROUNDS,
              timed(async () => (await runConfined(confinement, COMMAND)).text),
              timed(async () => (await promisify(execFile)('bash', ['-c', COMMAND])).stdout),
            )
          )
        }),
    )
    if (!results.cli) throw new Error(problems.join('\n'))
    const [ours, bare] = results.cli
    findings.push({
      work: `A confined command${hosts.length > 0 ? ', with a host' : ''}`,
      ours: `${ours.ms.toFixed(1)} ms`,
      against: `A bare one: ${bare.ms.toFixed(1)} ms`,
      result: `+${(ours.ms - bare.ms).toFixed(1)} ms`,
      target: '≤ 50 ms',
      met: ours.ms - bare.ms <= 50,
    })
  }
  return findings
}
