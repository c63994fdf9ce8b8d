import type { Surface } from '../agents/claude-code/command.ts'
import { hashDefinition } from '../definition/hashes.ts'
import { UsageError } from '../errors/errors.ts'
import { artifactsDir } from '../run/plan.ts'
import type { GateEvidence } from '../store/manifest.ts'
import { Store } from '../store/store.ts'
import { shortPath } from '../text/short-path.ts'
import type { Means } from '../trial/assignment.ts'
import { checkArms } from './arms.ts'
import { checkAuth } from './auth.ts'
import { checkDetectors } from './detectors.ts'
import { checkEnvironment } from './environment.ts'
import { type Findings, GATES, type Gate, gatesFor } from './gate.ts'
import { type Catalogs, checkOverlap } from './overlap.ts'

export interface Clearance {
  evidence: GateEvidence[]
  /** By arm; a baseline has none. */
  surfaces: Record<string, Surface>
  catalogs: Catalogs
  agentVersion: string | null
}

export class GateError extends UsageError {
  readonly evidence: GateEvidence[]

  constructor(message: string, evidence: GateEvidence[]) {
    super(message)
    this.evidence = evidence
  }
}

/** Runs the gates, leaves their evidence in `artifacts/<experiment>/`, and throws at the first that fails. */
export async function runGates(means: Means): Promise<Clearance> {
  const { rig } = means
  const artifacts = new Store(artifactsDir(rig.plan), rig.secrets.redactor)
  const { arms } = hashDefinition(rig.plan)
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
    artifacts.writeJson(`${gate}.json`, evidence.at(-1))
    if (problems.length === 0) return findings
    const file = shortPath(artifacts.dir, `${gate}.json`)
    throw new GateError(
      [`The ${gate} gate failed, so no trial was started.`, ...problems, `See ${file}`].join('\n'),
      evidence,
    )
  }

  // TRIALS_OVERLAP may name a file in this folder, so old evidence goes only after it has been read.
  const overlap = await checkOverlap(rig)
  for (const gate of GATES) artifacts.remove(`${gate}.json`)
  const { surfaces, catalogs } = pass('overlap', overlap)
  pass('auth', await checkAuth(rig))
  pass('environment', await checkEnvironment(means))
  const { agentVersion } = pass('arms', await checkArms(means, surfaces))
  if (gatesFor(rig.plan.settings.model).includes('detectors')) pass('detectors', await checkDetectors(means, surfaces))
  return { evidence, surfaces, catalogs, agentVersion }
}

export function describeGates(evidence: GateEvidence[]): string[] {
  return [
    `Gates passed: ${evidence.map(({ gate }) => gate).join(', ')}.`,
    ...evidence.flatMap(({ gate, notes }) => notes.map((note) => `  ${gate}: ${note}`)),
  ]
}
