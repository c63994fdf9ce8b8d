import type { Rubric } from '../core/expected.ts'
import type { StoredEvidence } from '../core/record.ts'
import type { Check, Evidence, Facts, Task } from '../core/task.ts'
import { hashJson } from '../system/text/digest.ts'

export const RUBRIC_CHECK = 'the judge passes the answer (model-labelled)'

/** The agent need not run again for it. */
const ASK_AGAIN = 'Add --judge to regrade, which asks the judge and so costs money.'

export function rubricOf({ rubric }: Task, { given, hidden }: Partial<Facts<unknown, unknown>>): Rubric | undefined {
  const made = typeof rubric === 'function' ? rubric(structuredClone({ given, hidden })) : rubric
  if (typeof rubric === 'function' && (typeof made !== 'string' || made.trim() === ''))
    throw new Error('rubric must return some text.')
  return typeof made === 'string' ? { text: made } : made
}

export const hashRubric = ({ text }: Rubric): string => hashJson(text)

/** What the judge reads: the last reply, whole. There is nothing to judge in a trial that was cut short. */
export function judgedText({ reply }: Pick<Evidence, 'reply'>, { cutShort }: StoredEvidence): string | undefined {
  return cutShort ? undefined : reply || undefined
}

/** From the stored verdict. Throws when there is none for this rubric. */
export function checkRubric(rubric: Rubric, evidence: Evidence, stored: StoredEvidence): Check {
  if (judgedText(evidence, stored) === undefined) return { expected: 'an answer to judge', found: undefined }
  const { judgement } = stored
  if (judgement?.rubricHash !== hashRubric(rubric)) {
    throw new Error(
      `${judgement ? 'The rubric has changed since the judge saw' : 'The judge has not seen'} this trial. ${ASK_AGAIN}`,
    )
  }
  if (judgement.verdict === null) throw new Error(`The judge gave no verdict. ${ASK_AGAIN}`)
  return { expected: 'pass', found: judgement.verdict === 'pass' ? 'pass' : `fail: ${judgement.reason}` }
}
