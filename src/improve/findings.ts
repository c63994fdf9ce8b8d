import { type Diagnosis, diagnoseRun } from '../analysis/diagnosis/diagnose-run.ts'
import type { TrialRecord } from '../core/record.ts'
import { lastReply } from '../grading/reply.ts'
import { joinWitnesses, type WitnessedCall } from '../grading/witnesses.ts'
import { tryRecord } from '../store/open.ts'
import { cellsOf, type StoredRun } from '../store/read/run.ts'
import { readWitnesses } from '../store/transcripts.ts'

/** What one arm did on the tuning tasks. Candidates are made from this and the server's catalog alone. */
export interface Findings {
  diagnoses: Diagnosis[]
  trials: { task: string; passed: boolean; evidence: TrialRecord['evidence']; calls: WitnessedCall[]; reply: string }[]
}

export function readFindings(runs: StoredRun[], arm: string): Findings {
  const own = runs.filter((run) => cellsOf(run, arm).length > 0)
  const trials = own.flatMap((run) =>
    cellsOf(run, arm).flatMap(({ task, completed }) =>
      completed.flatMap((trial) => {
        const record = tryRecord(run.store, trial)
        if (typeof record !== 'object') return []
        const { transcript, wire } = readWitnesses(run.store, record)
        const witnessed = joinWitnesses(transcript, wire)
        const calls = witnessed.calls.filter(({ underTest }) => underTest)
        return { task, passed: trial.passed, evidence: record.evidence, calls, reply: lastReply(witnessed) }
      }),
    ),
  )
  return { diagnoses: own.flatMap((run) => diagnoseRun(run).diagnoses.filter((one) => one.arm === arm)), trials }
}
