import { loadPrices } from '../../agents/prices.ts'
import type { Plan } from '../../core/plan.ts'
import { gatePath, MANIFEST_FILE } from '../../store/layout.ts'
import { lockRun } from '../../store/lock.ts'
import type { GateEvidence, Manifest } from '../../store/manifest.ts'
import { Store } from '../../store/store.ts'
import { UsageError } from '../../system/errors.ts'
import { keepAwake } from '../../system/process/awake.ts'
import type { Cleanups } from '../../system/process/cleanups.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { resolveServersOf } from '../changes/resolve-servers.ts'
import { watchOutputs } from '../changes/server-files.ts'
import type { Idle } from '../gates/idle-attacks.ts'
import { describeIdle } from '../gates/idle-attacks.ts'
import { describeGates, GateError, runGates } from '../gates/run-gates.ts'
import { checkAgents, describePayers } from './agents.ts'
import { launchRun } from './launch.ts'
import { removeLeftovers } from './leftovers.ts'
import { cellsOfTrials, describeRun } from './manifest.ts'
import { describeModelSettings, modelSettingsOf } from './model-settings.ts'
import { artifactsDir, selectedArms } from './plan.ts'
import { Resumption } from './resume.ts'
import type { Run } from './run.ts'
import type { Secrets } from './secrets.ts'

export interface JobRequest extends Pick<Run, 'job' | 'signal'> {
  plan: Plan
  log(line: string): void
  /** What the user should know of the run's design, before it spends. */
  advise(manifest: Manifest): string[]
}

/** All that comes before the first trial. What is cheap to refuse is refused before anything is started. */
export async function startJob(
  { plan: asked, log, advise, ...identity }: JobRequest,
  store: Store,
  secrets: Secrets,
  cleanups: Cleanups,
): Promise<{ run: Run; surfaces: Record<string, Surface>; idle: Idle; noteOutputs(): void }> {
  const agentVersions = await checkAgents(asked)
  // A wrong table must not wait for the first trial.
  if (asked.env.TRIALS_PRICE_TABLE) await loadPrices(asked)
  const payers = describePayers(asked).map((payer) => `Who pays for ${payer}`)
  for (const line of [...payers, ...describeModelSettings(asked)]) log(secrets.redactor.text(line))
  cleanups.add(await lockRun(store))
  const resumed = Resumption.of(store, asked.settings)
  const plan = resumed?.keepCap(asked, log) ?? asked
  const manifest = describeRun(plan, identity.job)
  manifest.settings.modelSettings = secrets.redactor.json(modelSettingsOf(plan))
  resumed?.checkDefinition(manifest, plan.experiment)

  const run = await launchRun(plan, secrets, cleanups, identity)
  keepAwake(run.guard)
  for (const line of [...run.notes.map(({ text }) => text), ...(await removeLeftovers(run))]) log(line)

  // `vitest-trials run` leaves nothing but the run.
  const artifacts = plan.startedBy === 'run' ? null : new Store(artifactsDir(plan), secrets.redactor)
  const { evidence, surfaces, catalogs, versions, idle } = await runGates(run, artifacts).catch((error) => {
    // The evidence of a resumed run stays that of the gates which let its trials start.
    if (error instanceof GateError && !resumed) saveEvidence(store, error.evidence)
    throw error
  })
  Object.assign(run.agentVersions, agentVersions, versions)
  manifest.notes = run.notes
    .filter(({ report }) => report)
    .map(({ text }) => text)
    .concat(describeIdle(idle))
  manifest.cells = cellsOfTrials(plan.trials.filter((trial) => !idle.has(trial)))
  if (manifest.cells.length === 0)
    throw new UsageError(['No selected trial could test anything.', ...describeIdle(idle)].join('\n'))
  const { resolved, serverFiles, writable } = await resolveServersOf(run)
  manifest.resolved = resolved
  manifest.fingerprint.serverFiles = serverFiles
  manifest.secrets = secrets.names
  for (const { name, servers = [] } of manifest.arms)
    for (const server of servers) server.isWarm = run.servers.isWarm(name, server.name) ?? server.isWarm
  for (const { agent } of selectedArms(plan)) manifest.versions[agent.name] = run.agentVersions[agent.name] ?? 'unknown'
  for (const [place, { server }] of Object.entries(catalogs)) manifest.versions[`server on ${place}`] = server

  await resumed?.checkPayloads(run)
  const whole = resumed?.extend(manifest, catalogs, log) ?? manifest
  saveEvidence(store, evidence)
  store.writeJson(MANIFEST_FILE, whole)
  for (const line of [...describeGates(evidence), ...advise(whole)]) log(line)
  return { run, surfaces, idle, noteOutputs: watchOutputs(store, writable) }
}

function saveEvidence(store: Store, evidence: GateEvidence[]): void {
  for (const item of evidence) store.writeJson(gatePath(item.gate), item)
}
