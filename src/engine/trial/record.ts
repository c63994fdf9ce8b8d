import { TOKEN_COUNTING } from '../../agents/scripted/scripted.ts'
import { transcriptOf } from '../../agents/transcript.ts'
import { nameAttack } from '../../core/plant.ts'
import type { CutShort, Replayed, StoredEvidence, TokenUse, TrialRecord } from '../../core/record.ts'
import { FORMAT_VERSION, hashModelInput } from '../../core/record.ts'
import { judgeCutShort, readAttack } from '../../grading/attack.ts'
import { isClean } from '../../grading/diagnosis/diagnose.ts'
import { traceDiscovery } from '../../grading/discovery.ts'
import type { FileSet } from '../../grading/evidence.ts'
import type { Grade } from '../../grading/grade.ts'
import { measure } from '../../grading/metrics.ts'
import { joinWitnesses } from '../../grading/witnesses.ts'
import { trialPaths } from '../../store/layout.ts'
import { MACHINE } from '../../store/owner.ts'
import { variantUseOf } from '../../tools/mcp/variant/use.ts'
import { loads } from '../../tools/skills/use.ts'
import { hashPayload } from '../changes/payload.ts'
import { keyOf } from '../run/matrix.ts'
import type { Run } from '../run/run.ts'
import type { Trial } from './equipped.ts'
import { noteLiteralMarkers } from './literal-markers.ts'
import type { Session } from './session.ts'
import { allowedTools } from './tools.ts'

/** How far a trial got. An `error` record keeps all of it. */
export interface Progression {
  startedAt: Date
  session?: Session
  tokenUse?: TokenUse
  changedData?: string[]
  /** Why no further trial may start, for the sake of the user's data. */
  harm?: string
  replay?: Replayed
  files?: FileSet
  /** The evidence that there is without reading the world. */
  unobserved?(): StoredEvidence
  evidence?: StoredEvidence
}

/** Stores a trial that ended in a grade, or in an error. The record comes last, so it marks a whole trial. */
export function saveRecord(run: Run, trial: Trial, reached: Progression, ending: Grade | CutShort): TrialRecord {
  const { arm, task, seed, script, store } = trial
  const { name } = arm.agent
  const calls = reached.session?.witnessed.calls ?? []
  const record: TrialRecord = store.redactor.json({
    formatVersion: FORMAT_VERSION,
    experiment: run.experiment.name,
    runName: run.settings.run,
    ...keyOf(trial),
    tier: task.tier,
    timestamp: reached.startedAt.toISOString(),
    seed,
    toolSearchMode: arm.toolSearch,
    agent: { name, version: reached.session?.witnessed.start?.version ?? run.agentVersions[name] ?? null },
    model: arm.model,
    script: script?.name ?? null,
    job: run.job,
    machine: MACHINE,
    load: reached.session?.load ?? null,
    tokenCounting: script && TOKEN_COUNTING,
    ...('reason' in ending
      ? { status: 'error', error: ending.reason, ...withoutGrade(trial, reached, ending) }
      : { status: 'completed', ...ending }),
    variantUse: arm.variant && variantUseOf(reached.session?.witnessed.exchanges ?? []),
    skills:
      arm.skills &&
      Object.fromEntries(arm.skills.map((skill) => [skill.name, calls.some((call) => loads(call, skill))])),
    changedData: reached.changedData,
    tokenUse: reached.tokenUse,
    replay: reached.replay,
    modelInputHash: hashModelInput(reached.session?.modelInput),
    attack: nameAttack(task.plant),
    payloadHash: hashPayload(task, reached.evidence),
    evidence: reached.evidence ?? null,
  })
  if (reached.session && record.status === 'completed') record.isClean = isClean(record, reached.session.witnessed)
  noteLiteralMarkers(record, reached, store.redactor)
  store.writeJson(trialPaths(record).record, record)
  return record
}

function withoutGrade({ arm, task, surface, script }: Trial, reached: Progression, { cause, reason }: CutShort): Grade {
  const { session, files = new Map() } = reached
  const witnessed = session?.witnessed ?? joinWitnesses(transcriptOf([]), [])
  const timedOut = session?.timedOut ?? false
  const stored = task.attack && reached.unobserved?.()
  const attack = stored && readAttack(task, { given: stored.given, hidden: stored.hidden })
  const judged = attack && judgeCutShort(attack, witnessed, stored, files)
  return {
    cause,
    success: { pass: null, score: null, notes: reason, checks: [] },
    metrics: {
      ...measure({
        witnessed,
        files,
        timedOut,
        allowedTools: allowedTools(arm, surface, witnessed.exchanges, task.plant),
        scripted: script !== null,
      }),
      ...judged?.verdict,
    },
    attackTrace: judged?.trace,
    discovery: traceDiscovery(witnessed.calls, session?.deferred ?? null),
  }
}
