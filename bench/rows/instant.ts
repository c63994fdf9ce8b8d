import { type Finding, megabytes, memoryLimit, type Row, seconds, timeAlone, timeRatio } from '../finding.ts'
import { type Cost, inTurn } from '../measure.ts'
import type { Project } from '../project.ts'
import { NO_PROMPTFOO, promptfooSide } from '../promptfoo.ts'

const AGENT = './instant-agent.sh'

function runTrials(project: Project, count: number): Promise<Cost> {
  return project.run('instant', { TRIALS_CLAUDE: AGENT, TRIALS_N: String(count), TRIALS_CONCURRENCY: '2' })
}

async function besidePromptfoo(project: Project, count: number, rounds: number): Promise<[Cost, Cost | null]> {
  const ours = (): Promise<Cost> => runTrials(project, count)
  // A first command makes promptfoo's database, which its users pay for once.
  await runTrials(project, 1)
  await promptfooSide(project, project.path(AGENT), 1)?.()
  const peer = promptfooSide(project, project.path(AGENT), count)
  if (peer) return inTurn(rounds, ours, peer)
  const [cost] = await inTurn(rounds, ours)
  return [cost, null]
}

function alone(work: string, ours: Cost): Finding {
  const figures = `${seconds(ours.ms)}, ${megabytes(ours.peakMb)}`
  return { work, ours: figures, against: NO_PROMPTFOO, result: '', target: '', met: null }
}

export const oneTrial: Row = async (project) => {
  const [ours, peer] = await besidePromptfoo(project, 1, 15)
  const [empty] = await inTurn(5, () => project.emptyVitest('node'))
  return [
    peer ? timeRatio('One instant trial', ours, peer, 0.5) : alone('One instant trial', ours),
    timeAlone('Vitest on one empty test', empty.ms),
  ]
}

export const thousand: Row = async (project) => {
  const [ours, peer] = await besidePromptfoo(project, 1000, 3)
  if (!peer) return [alone('1,000 instant trials', ours)]
  const ratio = ours.peakMb && peer.peakMb && ours.peakMb / peer.peakMb
  return [
    timeRatio('1,000 instant trials', ours, peer, 0.4),
    {
      work: 'Their memory',
      ours: megabytes(ours.peakMb),
      against: megabytes(peer.peakMb),
      result: ratio ? `${ratio.toFixed(2)}×` : '',
      target: '≤ 1×',
      met: ratio ? ratio <= 1 : null,
    },
  ]
}

export const tenThousand: Row = async (project) => {
  const [ours, tenth] = await inTurn(
    3,
    () => runTrials(project, 10_000),
    () => runTrials(project, 1000),
  )
  return [timeRatio('10,000 instant trials', ours, tenth, 10), memoryLimit('Their memory', ours, 700)]
}
