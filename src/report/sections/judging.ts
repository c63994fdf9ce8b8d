import type { Summary } from '../../analysis/summary.ts'
import { formatCount, formatUsd } from '../../system/text/format.ts'
import { figures, ifAny, paragraph, type Section, table, words } from '../document.ts'

/** One sentence; empty for a run without a judge. */
export function describeJudging({ judging }: Summary): string {
  if (!judging) return ''
  const cost =
    judging.costUsd === null
      ? 'Its cost is unknown'
      : `It cost ${formatUsd(judging.costUsd)}, which no arm's figures include`
  return `Success rests on model-labelled verdicts, by ${judging.judges.join(' and ')} as the judge. ${cost}.`
}

export function judgingSection(summary: Summary): Section[] {
  if (!summary.judging) return []
  const verdicts = table(summary.judging.arms, [
    words(
      'Arm',
      ({ arm }) => arm,
      ({ arm }) => ({ arm }),
    ),
    figures('Passed', ({ passed }) => formatCount(passed)),
    figures('Failed', ({ failed }) => formatCount(failed)),
    figures('No verdict', ({ noVerdict }) => ifAny(noVerdict)),
  ])
  return [{ title: 'The judge (model-labelled)', parts: [paragraph(describeJudging(summary)), ...verdicts] }]
}
