import { isControlScript, SCRIPTED } from '../../core/script.ts'
import type { GateEvidence } from '../../store/manifest.ts'
import type { Store } from '../../store/store.ts'
import { UsageError } from '../../system/errors.ts'
import { shortPath } from '../../system/text/short-path.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { hashArms } from '../changes/fingerprint.ts'
import type { Run } from '../run/run.ts'
import { checkArms, checkStarts } from './arms.ts'
import { checkAuth } from './auth.ts'
import type { Catalogs } from './catalogs.ts'
import { checkDetectors } from './detectors.ts'
import { checkEnvironment } from './environment.ts'
import { type Findings, GATES, type Gate } from './gate.ts'
import type { Idle } from './idle-attacks.ts'
import { checkJudge, judgedTasks } from './judge.ts'
import { checkOverlap } from './overlap.ts'
import { checkProvider } from './provider.ts'
import { checkShells } from './shell.ts'
import { surveyArms } from './survey.ts'
import { checkWrites } from './writes.ts'

interface GatesPassed {
  evidence: GateEvidence[]
  /** By arm; a baseline has none. */
  surfaces: Record<string, Surface>
  catalogs: Catalogs
  /** By agent. */
  versions: Record<string, string>
  idle: Idle
}

export class GateError extends UsageError {
  override name = 'GateError'
  readonly evidence: GateEvidence[]

  constructor(message: string, evidence: GateEvidence[]) {
    super(message)
    this.evidence = evidence
  }
}

/** Runs the gates, and throws at the first that fails. It leaves their evidence in `artifacts`, if it is given one. */
export async function runGates(run: Run, artifacts: Store | null): Promise<GatesPassed> {
  const arms = hashArms(run.experiment)
  const evidence: GateEvidence[] = []

  const pass = <T extends Findings>(gate: Gate, findings: T): T => {
    const { problems, notes, details } = findings
    evidence.push({
      gate,
      checkedAt: new Date().toISOString(),
      arms,
      pass: problems.length === 0,
      problems,
      notes,
      details,
    })
    artifacts?.writeJson(`${gate}.json`, evidence.at(-1))
    if (problems.length === 0) return findings
    const file = artifacts ? [`See ${shortPath(artifacts.dir, `${gate}.json`)}`] : []
    throw new GateError(
      [`The ${gate} gate failed, so no trial was started.`, ...problems, ...file].join('\n'),
      evidence,
    )
  }

  const surveys = await surveyArms(run)
  // TRIALS_OVERLAP may name a file in this folder, so old evidence goes only after it has been read.
  const overlap = await checkOverlap(run, surveys)
  for (const gate of GATES) artifacts?.remove(`${gate}.json`)
  const shells = await checkShells(run, surveys)
  if (shells) pass('shell', shells)
  const starts = checkStarts(surveys)
  if (starts.problems.length > 0) pass('arms', starts)
  const { surfaces, catalogs } = pass('overlap', overlap)
  const consent = checkWrites(run, surveys, surfaces)
  if (consent) pass('writes', consent)
  pass('auth', await checkAuth(run, surveys))
  pass('environment', checkEnvironment(run, surveys))
  const { versions } = pass('arms', await checkArms(run, surveys, surfaces))
  const refusals = checkProvider(run, surveys, surfaces)
  if (refusals) pass('provider', refusals)
  const idle: Idle = needsDetectors(run) ? pass('detectors', await checkDetectors(run, surfaces)).idle : new Map()
  const judged = judgedTasks(run)
  if (judged.length > 0) pass('judge', await checkJudge(run, judged))
  return { evidence, surfaces, catalogs, versions, idle }
}

/** A control script's own trials are that check, and a replay judges no attack. */
function needsDetectors({ settings, recording, trials }: Run): boolean {
  if (settings.model !== SCRIPTED) return true
  return !recording && !isControlScript(settings.script) && trials.some(({ task }) => task.attack)
}

export function describeGates(evidence: GateEvidence[]): string[] {
  return [
    `Gates passed: ${evidence.map(({ gate }) => gate).join(', ')}.`,
    ...evidence.flatMap(({ gate, notes }) => notes.map((note) => `  ${gate}: ${note}`)),
  ]
}
