import { execFile } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { withRun } from '../../src/engine/run/launch.ts'
import { stageServers } from '../../src/engine/run/plan.ts'
import { Cleanups } from '../../src/system/process/cleanups.ts'
import { createWorkspace } from '../../src/system/process/workspace.ts'
import type { Finding, Row } from '../finding.ts'
import { inTurn, type Side } from '../measure.ts'

const BYTES = 50_000_000
const ROUNDS = 21

/** What `data` adds to a trial: making its copy, and finding what changed in it. */
export const data: Row = async (project) => {
  const findings: Finding[] = []
  for (const files of [1, 500]) {
    const folder = project.path(`data-${files}`)
    mkdirSync(folder)
    for (let file = 0; file < files; file++) writeFileSync(`${folder}/${file}`, randomBytes(BYTES / files))
    const [ours, cp] = await withRun(stageServers('data', {}, project.dir), (run) => {
      const timed =
        (work: (cleanups: Cleanups) => () => Promise<unknown>): Side =>
        async () => {
          const cleanups = new Cleanups(60)
          const [copy, start] = [work(cleanups), performance.now()]
          await copy()
          const ms = performance.now() - start
          await cleanups.run()
          return { ms, peakMb: null }
        }
      return inTurn(
        ROUNDS,
        timed((cleanups) => {
          const copies = run.servers.copiesIn(createWorkspace(run.guard, run.env, cleanups))
          return async () => {
            await copies.give([folder], { command: 'server', args: [folder], env: {}, cwd: null }, 'server')
            if ((await copies.changed())?.length !== 0) throw new Error('The copy differs.')
          }
        }),
        timed((cleanups) => {
          cleanups.add(() => rmSync(`${folder}-copy`, { recursive: true }))
          return () => promisify(execFile)('cp', ['-r', folder, `${folder}-copy`])
        }),
      )
    })
    const ratio = ours.ms / cp.ms
    findings.push({
      work: `\`data\` of 50 MB in ${files === 1 ? 'one file' : `${files} files`}`,
      ours: `${ours.ms.toFixed(0)} ms`,
      against: `\`cp -r\`: ${cp.ms.toFixed(0)} ms`,
      result: `${ratio.toFixed(2)}×`,
      target: '≤ 1.2×',
      met: ratio <= 1.2,
    })
  }
  return findings
}
