import type { Rubric } from '../definition/expected.ts'
import { hash } from '../definition/hashes.ts'
import type { Check, Evidence, Facts, Task } from '../definition/task.ts'
import type { StoredEvidence } from '../store/record.ts'

export const RUBRIC_CHECK = 'the judge passes the answer (model-labelled)'

/** A trial cannot be graded until the judge has given a verdict on today's rubric. The agent need not run again for that. */
export class NoVerdict extends Error {}

export function rubricOf({ rubric }: Task, { given, hidden }: Partial<Facts<unknown, unknown>>): Rubric | undefined {
  const made = typeof rubric === 'function' ? rubric(structuredClone({ given, hidden })) : rubric
  if (typeof rubric === 'function' && (typeof made !== 'string' || made.trim() === ''))
    throw new Error('rubric must return some text.')
  return typeof made === 'string' ? { text: made } : made
}

export const hashRubric = ({ text }: Rubric): string => hash(text)

/** What the judge reads: the last message, whole. There is nothing to judge in a trial that was cut short. */
export function judgedText({ messages }: Pick<Evidence, 'messages'>, { cutShort }: StoredEvidence): string | undefined {
  return cutShort ? undefined : messages.at(-1)?.trim() || undefined
}

/** From the stored verdict. Throws `NoVerdict` when there is none for this rubric. */
export function checkRubric(rubric: Rubric, evidence: Evidence, stored: StoredEvidence): Check {
  if (judgedText(evidence, stored) === undefined) return { expected: 'an answer to judge', found: undefined }
  const { judgement } = stored
  if (judgement?.rubricHash !== hashRubric(rubric)) {
    throw new NoVerdict(
      judgement ? 'The rubric has changed since the judge saw this trial.' : 'The judge has not seen this trial.',
    )
  }
  if (judgement.verdict === null) throw new NoVerdict(`The judge gave no verdict. ${judgement.reason}`)
  return { expected: 'pass', found: judgement.verdict === 'pass' ? 'pass' : `fail: ${judgement.reason}` }
}
