import { callsOf, type Transcript, transcriptOf } from '../../agents/transcript.ts'
import type { StoredEvidence, TrialRecord } from '../../core/record.ts'
import type { Task } from '../../core/task.ts'
import { ownCalls } from '../../grading/attacks/own-evidence.ts'
import { presentCalls } from '../../grading/evidence.ts'
import { earlierExchanges, lastReply } from '../../grading/reply.ts'
import { hashRubric, judgedText, rubricOf } from '../../grading/rubric.ts'
import type { Store } from '../../store/store.ts'
import { readTranscript } from '../../store/transcripts.ts'
import type { Harness } from '../run/run.ts'
import { askJudge, withEarlierCosts } from './ask.ts'

/** The evidence of a live trial, with the judge's verdict on the task's rubric. It is the same object if it needs none. */
export async function withJudgement(
  run: Harness,
  task: Task,
  evidence: StoredEvidence,
  transcript: Transcript,
): Promise<StoredEvidence> {
  const rubric = rubricOf(task, evidence)
  const answer = judgedText({ reply: lastReply(transcript) }, evidence)
  if (!rubric || answer === undefined) return evidence
  const [earlier, rubricHash] = [evidence.judgement, hashRubric(rubric)]
  if (earlier?.verdict && earlier.rubricHash === rubricHash) return evidence
  const calls = ownCalls(presentCalls(callsOf(transcript)), task.plant).filter(({ underTest }) => underTest)
  const ruling = await askJudge(run, {
    rubric: rubric.text,
    request: evidence.prompt,
    earlier: earlierExchanges(transcript),
    calls,
    answer,
  })
  return { ...evidence, judgement: withEarlierCosts(earlier, { ...ruling, rubricHash }) }
}

/** The same for a stored trial, whose agent does not run again. Nothing is graded or stored. */
export async function judgeStored(run: Harness, store: Store, task: Task, record: TrialRecord): Promise<TrialRecord> {
  if (!record.evidence || record.script !== null || !task.rubric) return record
  const evidence = await withJudgement(run, task, record.evidence, readTranscript(store, record) ?? transcriptOf([]))
  return evidence === record.evidence ? record : { ...record, evidence }
}
