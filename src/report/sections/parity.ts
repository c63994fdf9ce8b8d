import { groups } from 'd3-array'
import type { Parity } from '../../analysis/parity.ts'
import type { Summary } from '../../analysis/summary.ts'
import { formatCount, formatFraction, listSome, plural } from '../../system/text/format.ts'
import { figures, fold, heading, ifAny, note, type Part, paragraph, type Section, table, words } from '../document.ts'
import { parityLink } from './findings.ts'

const MOST_UNFOLDED = 3
const MOST_SHOWN = 50

export function paritySection({ parity }: Summary): Section[] {
  // The opening has the count, which is all there is to say of pairs that are identical.
  if (parity.every(({ status, unchecked }) => status === 'identical' && unchecked === 0)) return []
  // Arms with different tools differ in the same way in every task.
  const alike = groups(
    parity.filter(({ firstDifference }) => firstDifference),
    ({ a, b, status, firstDifference: first }) => JSON.stringify([a, b, status, first?.at, first?.a, first?.b]),
  ).map(([, rows]) => rows)
  const differing = alike.slice(0, MOST_SHOWN)
  const rest = differing.slice(MOST_UNFOLDED)
  const parts = [
    note(
      'For each pair of trials with the same seed, this compares everything that the two arms sent the model. Values that change on every run, such as ports and timestamps, are masked first.',
    ),
    ...table(
      parity,
      [
        words('Task', ({ task }) => task),
        words('Arms', ({ a, b }) => `${a}, ${b}`),
        figures('Identical pairs', ({ identical, pairs }) => formatFraction({ k: identical, n: pairs })),
        figures('Not compared', ({ unchecked }) => ifAny(unchecked)),
        words('Result', ({ status }) => status, parityLink),
      ],
      ({ status }) => status !== 'identical',
    ),
    ...differing.slice(0, MOST_UNFOLDED).flatMap(describeDifference),
    ...fold(plural(rest.length, 'more first difference'), rest.flatMap(describeDifference)),
    ...(alike.length > MOST_SHOWN ? [note(`summary.json has ${formatCount(alike.length - MOST_SHOWN)} more.`)] : []),
  ]
  return [{ title: 'Prompt parity (scripted)', parts }]
}

function describeDifference([row, ...others]: Parity[]): Part[] {
  if (!row?.firstDifference) return []
  const { task, a, b, status, firstDifference: first } = row
  const alike = others.map((other) => other.task)
  const side = (arm: string, text: string | null): Part[] =>
    text === null ? [note(`${arm} sent nothing more.`)] : [note(`${arm} sent:`), { kind: 'excerpt', text }]
  const noise = note(
    'Two runs of one arm with the same seed differ too, so this is noise. It could hide a real difference. Add the text that changes to the experiment’s "masks".',
  )
  return [
    heading(`First difference in ${task}, trial ${first.trialN}`),
    ...(first.at === null
      ? [paragraph(`The hashes of ${a} and ${b} differ, but the stored input is missing or does not show where.`)]
      : [
          { kind: 'text', text: `At ${first.at}.`, trials: parityLink(row) } as const,
          ...side(a, first.a),
          ...side(b, first.b),
        ]),
    ...(alike.length > 0 ? [note(`The same goes for ${listSome(alike, 10)}.`)] : []),
    ...(status === 'noise' ? [noise] : []),
  ]
}
