import { findAgent } from '../agents/claude-code/executable.ts'
import { type Clearance, describeGates, GateError, runGates } from '../gates/run-gates.ts'
import { keepAwake } from '../process/awake.ts'
import type { Cleanups } from '../process/cleanups.ts'
import type { Secrets } from '../secrets/secrets.ts'
import { gatePath, MANIFEST_FILE } from '../store/layout.ts'
import { lockRun } from '../store/lock.ts'
import type { GateEvidence } from '../store/manifest.ts'
import type { Store } from '../store/store.ts'
import type { Means } from '../trial/assignment.ts'
import { startRig } from '../trial/rig.ts'
import { removeLeftovers } from './leftovers.ts'
import { describeRun } from './manifest.ts'
import type { Plan } from './plan.ts'
import { Resumption } from './resume.ts'

export interface RunRequest {
  plan: Plan
  job: string
  /** Aborts the run's agents. */
  signal: AbortSignal
  log(line: string): void
}

export interface Started {
  means: Means
  surfaces: Clearance['surfaces']
}

/** All that comes before the first trial. What is cheap to refuse is refused before anything is started. */
export async function startRun(
  { plan, job, signal, log }: RunRequest,
  store: Store,
  secrets: Secrets,
  cleanups: Cleanups,
): Promise<Started> {
  const executable = findAgent(plan)
  cleanups.add(() => store.removeIfEmpty(''))
  cleanups.add(lockRun(store))
  const manifest = describeRun(plan, job)
  const resumed = Resumption.of(store)
  resumed?.checkDefinition(manifest, plan.experiment)

  const rig = await startRig(plan, secrets, cleanups)
  keepAwake(rig.guard)
  for (const line of [...rig.notes.map(({ text }) => text), ...(await removeLeftovers(rig))]) log(line)

  const means = { rig, executable, job, signal }
  const { evidence, surfaces, catalogs, agentVersion } = await runGates(means).catch((error) => {
    // The evidence of a resumed run stays that of the gates which let its trials start.
    if (error instanceof GateError && !resumed) saveEvidence(store, error.evidence)
    throw error
  })
  manifest.notes = rig.notes.filter(({ report }) => report).map(({ text }) => text)
  manifest.secrets = Object.keys(secrets.values)
  manifest.versions['claude-code'] = agentVersion ?? 'unknown'
  for (const [arm, { server }] of Object.entries(catalogs)) manifest.versions[`server on ${arm}`] = server

  const whole = resumed?.extend(manifest, catalogs, log) ?? manifest
  saveEvidence(store, evidence)
  store.writeJson(MANIFEST_FILE, whole)
  for (const line of describeGates(evidence)) log(line)
  return { means, surfaces }
}

function saveEvidence(store: Store, evidence: GateEvidence[]): void {
  for (const item of evidence) store.writeJson(gatePath(item.gate), item)
}
