import type { Parity } from '../../analysis/parity.ts'
import type { Summary } from '../../analysis/summary.ts'
import { formatCount, formatFraction } from '../../text/format.ts'
import { figures, heading, note, type Part, paragraph, type Section, table, words } from '../document.ts'

export function paritySection({ parity }: Summary): Section[] {
  if (parity.length === 0) return []
  const parts = [
    note('All that two arms sent the model in a block, compared after volatile values were masked.'),
    ...table(parity, [
      words('Task', ({ task }) => task),
      words('Arms', ({ a, b }) => `${a}, ${b}`),
      figures('Identical pairs', ({ identical, pairs }) => formatFraction({ k: identical, n: pairs })),
      figures('Blocks with no pair', ({ unchecked }) => (unchecked > 0 ? formatCount(unchecked) : '')),
      words('Result', ({ status }) => status),
    ]),
    ...parity.flatMap(describeDifference),
  ]
  return [{ title: 'Prompt parity (scripted)', parts }]
}

function describeDifference({ task, a, b, status, firstDifference: first }: Parity): Part[] {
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
      : [paragraph(`At ${first.at}.`), ...side(a, first.a), ...side(b, first.b)]),
    ...(status === 'noise' ? [noise] : []),
  ]
}
