import { findAgent } from '../agent/executable.ts'
import type { Plan } from '../experiment/plan.ts'
import { describeChanges, overlapEvidenceSchema } from '../gates/overlap.ts'
import { type Clearance, GateError, runGates } from '../gates/run-gates.ts'
import type { Cleanups } from '../guard/cleanups.ts'
import { GATES_DIR, MANIFEST_FILE } from '../store/layout.ts'
import { lockRun } from '../store/lock.ts'
import { type GateEvidence, type Manifest, manifestSchema } from '../store/manifest.ts'
import type { Store } from '../store/store.ts'
import type { Assignment } from '../trial/act.ts'
import { startRig } from '../trial/rig.ts'
import type { Secrets } from '../trial/secrets.ts'
import { keepAwake } from './awake.ts'
import { removeLeftovers } from './leftovers.ts'
import { countTrials, describeRun, findConflicts, joinManifests, refuseConflicts } from './manifest.ts'

export interface RunRequest {
  plan: Plan
  job: string
  /** Aborts the run's agents. */
  signal: AbortSignal
  log(line: string): void
}

export interface Started {
  shared: Pick<Assignment, 'rig' | 'executable' | 'job' | 'signal'>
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
  const earlier = store.readJson(MANIFEST_FILE, manifestSchema)
  const manifest = describeRun(plan, job)
  if (earlier) refuseConflicts(manifest.runName, findConflicts(earlier, manifest))

  const rig = await startRig(plan, secrets, cleanups)
  keepAwake(rig.guard)
  for (const { text } of rig.notes) log(text)
  manifest.notes = rig.notes.filter(({ report }) => report).map(({ text }) => text)
  for (const line of await removeLeftovers(rig)) log(line)

  const shared = { rig, executable, job, signal }
  const { evidence, surfaces, agentVersion } = await runGates(shared).catch((error) => {
    // The evidence of a resumed run stays that of the gates which let its trials start.
    if (error instanceof GateError && !earlier) saveEvidence(store, error.evidence)
    throw error
  })
  const { catalogs } = overlapEvidenceSchema.parse(evidence[0]).details
  manifest.versions['claude-code'] = agentVersion ?? 'unknown'
  for (const [arm, { server }] of Object.entries(catalogs)) manifest.versions[`server on ${arm}`] = server
  if (earlier) {
    const before = store.readJson(`${GATES_DIR}/overlap.json`, overlapEvidenceSchema)?.details.catalogs ?? {}
    refuseConflicts(manifest.runName, [
      ...findConflicts(earlier, manifest),
      ...describeChanges(before, catalogs, 'the run began'),
    ])
  }

  saveEvidence(store, evidence)
  store.writeJson(MANIFEST_FILE, earlier ? extend(earlier, manifest, store) : manifest)
  log(`Gates passed: ${evidence.map(({ gate }) => gate).join(', ')}.`)
  for (const { gate, notes } of evidence) for (const note of notes) log(`  ${gate}: ${note}`)
  return { shared, surfaces }
}

function saveEvidence(store: Store, evidence: GateEvidence[]): void {
  for (const item of evidence) store.writeJson(`${GATES_DIR}/${item.gate}.json`, item)
}

/** Adding trials after seeing the results is a way to fish for a verdict, so the report says when it was done. */
function extend(earlier: Manifest, later: Manifest, store: Store): Manifest {
  const joined = joinManifests(earlier, later)
  const grewAfterReport = countTrials(joined) > countTrials(earlier) && store.has('summary.json')
  return { ...joined, exploratory: joined.exploratory || grewAfterReport }
}
