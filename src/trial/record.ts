import { parseTranscript } from '../agents/claude-code/parser.ts'
import { traceDiscovery } from '../grading/discovery.ts'
import type { Grade } from '../grading/grade.ts'
import { measure } from '../grading/metrics.ts'
import { trialPaths } from '../store/layout.ts'
import { MACHINE } from '../store/owner.ts'
import { FORMAT_VERSION, hashModelInput, type StoredEvidence, type TrialRecord } from '../store/record.ts'
import type { Acted } from './act.ts'
import { type Assignment, keyOf, toolsAllowedIn } from './assignment.ts'
import type { FileSet } from './work-files.ts'

/** How far a trial got. An `error` record keeps all of it. */
export interface Gathered {
  startedAt: Date
  acted?: Acted
  files?: FileSet
  evidence?: StoredEvidence
}

/** Stores a trial that ended in a grade, or in the text of an error. The record comes last, so it marks a whole trial. */
export function saveRecord(trial: Assignment, gathered: Gathered, ending: Grade | string): TrialRecord {
  const { rig, arm, task, seed, script, job, store } = trial
  const record: TrialRecord = store.redactor.json({
    formatVersion: FORMAT_VERSION,
    experiment: rig.plan.experiment.name,
    runName: rig.plan.settings.run,
    ...keyOf(trial),
    tier: task.tier,
    timestamp: gathered.startedAt.toISOString(),
    seed,
    toolSearchMode: arm.toolSearch,
    model: arm.model,
    script: script?.name ?? null,
    job,
    machine: MACHINE,
    ...(typeof ending === 'string'
      ? { status: 'error', error: ending, ...withoutGrade(trial, gathered, ending) }
      : { status: 'completed', ...ending }),
    modelInputHash: hashModelInput(gathered.acted?.modelInput),
    evidence: gathered.evidence ?? null,
  })
  store.writeJson(trialPaths(record).record, record)
  return record
}

function withoutGrade(trial: Assignment, { acted, files = new Map() }: Gathered, error: string): Grade {
  const transcript = acted?.transcript ?? parseTranscript('')
  const timedOut = acted?.timedOut ?? false
  return {
    success: { pass: null, score: null, notes: error, checks: [] },
    metrics: measure({
      transcript,
      files,
      timedOut,
      allowedTools: toolsAllowedIn(trial),
      scripted: trial.script !== null,
    }),
    discovery: traceDiscovery(transcript, acted?.deferred ?? null),
  }
}
