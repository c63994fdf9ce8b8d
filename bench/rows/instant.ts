import { megabytes, memoryLimit, type Row, timeAlone, timeRatio } from '../finding.ts'
import { inTurn, type Side } from '../measure.ts'
import type { Project, Variables } from '../project.ts'
import { INSTANT_AGENT, promptfooSide, timeUnpaired } from '../promptfoo.ts'

const envFor = (count: number): Variables => ({ TRIALS_CLAUDE: `./${INSTANT_AGENT.script}`, TRIALS_N: String(count) })

function throughVitest(project: Project, count: number): Side {
  return () => project.run('instant', envFor(count))
}

export const oneTrial: Row = async (project) => {
  const peer = await promptfooSide(project, INSTANT_AGENT, 1)
  const [vitest, run, empty, against] = await inTurn(
    11,
    throughVitest(project, 1),
    () => project.runAlone('instant.yaml', envFor(1)),
    () => project.emptyVitest('node'),
    ...(peer ? [peer] : []),
  )
  return [
    ...Object.entries({ 'One instant trial, through Vitest': vitest, 'Through `run`': run }).map(([work, ours]) =>
      against ? timeRatio(work, ours, against, 0.5) : timeUnpaired(work, ours),
    ),
    timeAlone('Vitest on one empty test', empty.ms),
  ]
}

export const thousand: Row = async (project) => {
  const side = await promptfooSide(project, INSTANT_AGENT, 1000)
  const [ours, peer] = await inTurn(3, throughVitest(project, 1000), ...(side ? [side] : []))
  if (!peer) return [timeUnpaired('1,000 instant trials', ours), memoryLimit('Their memory', ours, null)]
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
  const [ours, tenth] = await inTurn(3, throughVitest(project, 10_000), throughVitest(project, 1000))
  return [timeRatio('10,000 instant trials', ours, tenth, 10), memoryLimit('Their memory', ours, 700)]
}
