import type { Parity } from '../../analysis/parity.ts'
import type { Summary } from '../../analysis/summary.ts'
import { formatCount, formatFraction, plural } from '../../text/format.ts'
import { figures, fold, heading, note, type Part, paragraph, type Section, table, words } from '../document.ts'
import { parityLink } from './findings.ts'

const MOST_UNFOLDED = 3
const MOST_SHOWN = 50

export function paritySection({ parity }: Summary): Section[] {
  // The opening has the count, which is all there is to say of pairs that are identical.
  if (parity.every(({ status, unchecked }) => status === 'identical' && unchecked === 0)) return []
  const differing = parity.filter(({ firstDifference }) => firstDifference).slice(0, MOST_SHOWN)
  const rest = differing.slice(MOST_UNFOLDED)
  const parts = [
    note('All that two arms sent the model in a block, compared after volatile values were masked.'),
    ...table(parity, [
      words('Task', ({ task }) => task),
      words('Arms', ({ a, b }) => `${a}, ${b}`),
      figures('Identical pairs', ({ identical, pairs }) => formatFraction({ k: identical, n: pairs })),
      figures('Blocks with no pair', ({ unchecked }) => (unchecked > 0 ? formatCount(unchecked) : '')),
      words('Result', ({ status }) => status, parityLink),
    ]),
    ...differing.slice(0, MOST_UNFOLDED).flatMap(describeDifference),
    ...fold(plural(rest.length, 'more first difference'), rest.flatMap(describeDifference)),
  ]
  return [{ title: 'Prompt parity (scripted)', parts }]
}

function describeDifference(row: Parity): Part[] {
  const { task, a, b, status, firstDifference: first } = row
  if (first === null) return []
  const side = (arm: string, text: string | null): Part[] =>
    text === null ? [note(`${arm} sent nothing more.`)] : [note(`${arm} sent:`), { kind: 'excerpt', text }]
  const noise = note(
    'A same-seed repeat on one arm differs too, so this is noise, and could hide a real difference. Add the volatile text to the experiment’s "masks".',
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
    ...(status === 'noise' ? [noise] : []),
  ]
}
