import { type Finding, megabytes, type Row } from '../finding.ts'
import { type Cost, inTurn } from '../measure.ts'

const FLOODS = { events: 'unknown events', results: 'tool results', unreadable: 'unreadable lines' }

export const flood: Row = async (project) => {
  const run = async (task: string): Promise<Cost> => {
    const isFlood = task !== 'quiet'
    const ran = await project.run('flood', { TRIALS_CLAUDE: './flood-agent.js', TRIALS_TASKS: task }, Number(isFlood))
    const error = ran.records[0]?.error
    if (isFlood && !error?.includes('output is over the limit')) throw new Error(`The flood ended otherwise: ${error}`)
    return ran
  }
  const findings: Finding[] = []
  for (const [task, what] of Object.entries(FLOODS)) {
    const [{ workerMb: loud = null }, { workerMb: quiet = null }] = await inTurn(
      3,
      () => run(task),
      () => run('quiet'),
    )
    const added = loud === null || quiet === null ? null : loud - quiet
    findings.push({
      work: `The worker, on 200 MB of ${what}`,
      ours: megabytes(loud),
      against: megabytes(quiet),
      result: added === null ? '' : `${megabytes(added)} more`,
      target: '< 100 MB',
      met: added === null ? null : added < 100,
    })
  }
  return findings
}
