import { listEdits } from '../report/sections/variants.ts'
import { PAGE_FILE } from '../store/layout.ts'
import { formatCount, formatP, formatPercent, plural } from '../system/text/format.ts'
import { shortPath } from '../system/text/short-path.ts'
import type { Improvement } from './improve.ts'
import type { Candidate } from './search.ts'
import { type Contrast, type Evidence, savingOf } from './selection.ts'
import { describeSpend } from './spend.ts'

/** The verdict, the change, the evidence and the cost. */
export function describeImprovement(found: Improvement): string {
  const { verdict, winner, variant, evidence, idle, candidates, confirmation } = found
  const indented = (lines: string[]): string[] => lines.map((line) => `  ${line.replaceAll('\n', '\n  ')}`)
  const paragraphs = [
    evidence
      ? describeTest(found, evidence)
      : [
          `Not shown. ${candidates.length > 0 ? 'Every candidate was rejected' : 'The tuning tasks showed nothing to change'}, so there was no final test.`,
        ],
    variant && [
      verdict === 'improved' ? 'The change to make in the server:' : `What ${winner} changes:`,
      ...indented(listEdits({ variant, idle })),
    ],
    candidates.length > 0 && [
      'On the tuning tasks, which flatter the winner and prove nothing:',
      ...indented(candidates.flatMap(describeCandidate)),
    ],
    [
      ...(found.isCut ? ['The budget ended the search early.'] : []),
      `Charged to the budget: ${describeSpend(found.spent)}.`,
      ...(confirmation ? [`The final test: ${shortPath(confirmation, PAGE_FILE)}`] : []),
    ],
  ]
  return paragraphs.flatMap((lines) => (lines ? lines.join('\n') : [])).join('\n\n')
}

function describeTest({ goal, winner, heldOutTasks }: Improvement, evidence: Evidence): string[] {
  const { better, worse, p, lack, lossBound } = evidence
  const [more, less] = goal === 'success' ? ['did better', 'worse'] : ['used fewer tokens', 'more']
  const meaning = {
    shown: 'That is unlikely to be chance.',
    evidence: 'That could be chance. A real gain may need more tasks to show.',
    fields: 'It keeps a field that no result had, and an emptied result is no saving.',
    success: 'Fewer tokens are no saving when the tasks are not solved as well.',
  }
  return [
    `${lack ? 'Not shown' : 'Improved'}. On ${plural(heldOutTasks.length, 'held-out task')}, ${winner} ${describeContrast(evidence)}.`,
    `It ${more} on ${plural(better, 'task')} and ${less} on ${formatCount(worse)} (one-sided p ${p < 0.001 ? '< 0.001' : `= ${formatP(p)}`}). ${meaning[lack ?? 'shown']}`,
    ...(goal === 'tokens'
      ? [
          lossBound > 0
            ? `These tasks could have missed a loss in success of up to ${Math.ceil(100 * lossBound)} points.`
            : 'These tasks rule out a loss in success.',
        ]
      : []),
  ]
}

function describeContrast(found: Contrast): string {
  const { success, tokens } = found
  const saving = savingOf(found)
  const passed = `passed ${formatPercent(success.variant)} of its trials against today's ${formatPercent(success.today)}`
  return tokens
    ? `${passed}, with ${formatCount(tokens.variant)} tokens a trial against ${formatCount(tokens.today)} (${formatPercent(Math.abs(saving))} ${saving < 0 ? 'more' : 'fewer'})`
    : `${passed}, with no count of tokens`
}

function describeCandidate({ name, source, rejected, tuning, warnings }: Candidate): string[] {
  const outcome = rejected
    ? `rejected. ${rejected}`
    : tuning
      ? `on ${plural(tuning.tasks, 'task')}, ${describeContrast(tuning)}`
      : 'not tried'
  return [`${name} (${source}): ${outcome}`, ...warnings.map((line) => `  ${line}`)]
}
