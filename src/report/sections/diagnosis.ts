import { groups, sum } from 'd3-array'
import type { Diagnosis } from '../../analysis/diagnosis/diagnose-run.ts'
import type { Summary } from '../../analysis/summary.ts'
import { clip, formatCount, plural } from '../../system/text/format.ts'
import { toolLabel } from '../../tools/mcp/surface.ts'
import { figures, heading, note, type Part, type Section, table, words } from '../document.ts'
import { describeFailure } from '../failed-check.ts'
import { type TrialQuery, trialId } from '../trial-query.ts'

const MOST_CONFUSIONS = 6

const exampleOf = ({ arm, example: { task, trialN } }: Diagnosis): TrialQuery => ({
  open: trialId({ arm, taskId: task, trialN }),
})

/** Which tools are mistaken for which, with the trials of each arm. */
export function confusionTable({ diagnoses, experiment }: Summary): Part[] {
  const wrong = diagnoses.filter(({ kind }) => kind === 'wrong-tool')
  const called = ({ server, tool }: Diagnosis): string => clip(toolLabel({ server, tool: tool ?? '' }, experiment), 60)
  const pairs = groups(wrong, (one) => `${one.expected} ${called(one)}`)
    .map(([, same]) => same)
    .sort((x, y) => sum(y, ({ trials }) => trials) - sum(x, ({ trials }) => trials))
  const arms = [...new Set(wrong.map(({ arm }) => arm))]
  return table(pairs.slice(0, MOST_CONFUSIONS), [
    words('The task expects', ([first]) => clip(first?.expected ?? '', 60)),
    words('The agent called', ([first]) => (first ? called(first) : '')),
    ...arms.map((arm) => {
      const own = (same: Diagnosis[]): Diagnosis[] => same.filter((one) => one.arm === arm)
      return figures<Diagnosis[]>(
        `Trials on ${arm}`,
        (same) => formatCount(sum(own(same), ({ trials }) => trials)),
        (same) => own(same).map(exampleOf)[0],
      )
    }),
  ])
}

/** The few things to change, each with a trial that shows it. */
export function adviceOf({
  changes,
  unexplained,
  unexplainedCheck: most,
}: Summary): { text: string; example: string }[] {
  const advice = changes.map(({ seen, fix, example }) => ({ text: `${seen} ${fix}`, example: trialId(example) }))
  if (!most) return advice
  const text = `No known kind of mistake explains ${plural(unexplained, 'failed trial')}. This check failed in ${formatCount(most.trials)}: ${describeFailure(most.check)}.`
  return [...advice, { text, example: trialId(most.example) }]
}

export function changeParts(summary: Summary): Part[] {
  const lines = adviceOf(summary).map(
    ({ text, example }, index): Part => ({ kind: 'text', text: `(${index + 1}) ${text}`, trials: { open: example } }),
  )
  return lines.length === 0 ? [] : [heading('What to change'), ...lines]
}

export function diagnosisSection({ diagnoses, tools, undiagnosed, unexplained, experiment }: Summary): Section[] {
  if (diagnoses.length === 0 && undiagnosed + unexplained === 0) return []
  const parts = [
    ...table(diagnoses, [
      words('Arm', ({ arm }) => arm),
      words('Kind', ({ kind }) => kind),
      figures('Trials', ({ trials }) => formatCount(trials)),
      figures('Of those, failed', ({ failed }) => formatCount(failed)),
      words('What was seen, and what to change', ({ message }) => message),
      words('Example', ({ example }) => `${example.task} #${example.trialN}`, exampleOf),
    ]),
    note(
      `This counts what was seen, in passing trials too, and shows no cause.${unexplained > 0 ? ` It has no kind for ${plural(unexplained, 'failed trial')}, such as those that left a call out or made it too late.` : ''}${undiagnosed > 0 ? ` It leaves out ${plural(undiagnosed, 'trial')} whose transcript cannot be read.` : ''}`,
    ),
    ...table(
      tools.filter(({ errors }) => errors).sort((x, y) => (y.errors ?? 0) - (x.errors ?? 0)),
      [
        words(
          'Tool',
          (use) => toolLabel(use, experiment),
          ({ arm, tool }) => ({ arm, tool }),
        ),
        words('Arm', ({ arm }) => arm),
        figures('Calls', ({ calls }) => formatCount(calls)),
        figures('Errors', ({ errors }) => formatCount(errors)),
      ],
    ),
  ]
  return [{ title: 'What went wrong', parts }]
}
