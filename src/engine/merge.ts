import { isDeepStrictEqual } from 'node:util'
import { groups } from 'd3-array'
import type { TrialKey, TrialRecord } from '../core/record.ts'
import { GATES_DIR, JOBS_DIR, MANIFEST_FILE, REPEATS_DIR, trialPaths } from '../store/layout.ts'
import type { Manifest } from '../store/manifest.ts'
import { whyIncomparable } from '../store/older/manifest.ts'
import { attemptPrefixes, plannedKeys, type RunFolder, storedKeys, tryRecord } from '../store/open.ts'
import type { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import { shortPath } from '../system/text/short-path.ts'
import type { Difference } from './changes/differences.ts'
import { describeDifference, findDifferences } from './changes/differences.ts'
import { describeChanges, storedCatalogs } from './gates/overlap.ts'
import { joinCells, joinManifests } from './run/manifest.ts'

export interface Merge {
  records: number
  /** Trials that belong to the run and that no folder has completed. */
  gaps: TrialKey[]
  /** Arms of the experiment that no folder selected. */
  absentArms: string[]
  /** Where the jobs differ in what the run is judged by or may spend. The last folder decides. */
  amendments: Manifest['amendments']
}

interface Source {
  store: Store
  record: TrialRecord
}

/** Joins the folders of one run's jobs in `out`. All is checked before anything is written, and no source changes. */
export function mergeRuns(out: Store, runs: RunFolder[]): Merge {
  if (out.names('').length > 0) {
    throw new UsageError(`${shortPath(out.dir)} is not empty. Name a new folder for the merged run.`)
  }
  const sources = collectRecords(runs)
  const conflicts = [
    ...runs.flatMap((run, index) => runs.slice(index + 1).flatMap((other) => compareJobs(run, other))),
    ...findDoubles(sources),
    ...findOtherPayloads(sources),
  ]
  if (conflicts.length > 0) {
    throw new UsageError(['These folders are not parts of one run:', ...new Set(conflicts)].join('\n  '))
  }

  const completed = new Set<string>()
  for (const [path, versions] of sources) {
    // The trial that counts goes in last, so that errors before it become its earlier attempts.
    const errors = versions.filter(({ record }) => record.status === 'error')
    const final = versions.find(({ record }) => record.status === 'completed')
    if (final) completed.add(path)
    for (const { store, record } of final ? [...errors, final] : errors) {
      for (const prefix of [...attemptPrefixes(store), '']) copyTrial(store.within(prefix), out, record)
    }
  }
  for (const { store, manifest } of runs) {
    for (const folder of [GATES_DIR, JOBS_DIR, REPEATS_DIR]) copy(store, folder, out, folder)
    copy(store, GATES_DIR, out, `${JOBS_DIR}/${manifest.jobs.at(-1)?.id}`)
  }

  const manifest = withWholeMatrix(runs.map((run) => run.manifest).reduce(joinManifests))
  out.writeJson(MANIFEST_FILE, manifest)
  return {
    records: sources.size,
    amendments: manifest.amendments,
    gaps: plannedKeys(manifest).filter((key) => !completed.has(trialPaths(key).record)),
    absentArms: manifest.arms.map(({ name }) => name).filter((name) => !manifest.cells.some(({ arm }) => arm === name)),
  }
}

function collectRecords(runs: RunFolder[]): Map<string, Source[]> {
  const sources = new Map<string, Source[]>()
  for (const { store } of runs) {
    for (const key of storedKeys(store)) {
      const record = tryRecord(store, key)
      if (typeof record !== 'object') throw new UsageError(`${record} Restore it, or move it away.`)
      const versions = sources.get(trialPaths(key).record) ?? []
      if (!versions.some((version) => isDeepStrictEqual(version.record, record))) versions.push({ store, record })
      sources.set(trialPaths(key).record, versions)
    }
  }
  return sources
}

function findDoubles(sources: Map<string, Source[]>): string[] {
  return [...sources].flatMap(([path, versions]) => {
    const dirs = versions.filter(({ record }) => record.status === 'completed').map(({ store }) => shortPath(store.dir))
    return dirs.length > 1 ? [`${path} was completed twice, in ${dirs.join(' and ')}.`] : []
  })
}

/** A payload may depend on the seed or the arm. One that is the same throughout each folder depends on neither. */
function findOtherPayloads(sources: Map<string, Source[]>): string[] {
  const attacked = [...sources.values()].flat().filter(({ record }) => record.payloadHash !== undefined)
  const count = (some: Source[], field: 'payloadHash' | 'seed'): number =>
    new Set(some.map(({ record }) => record[field])).size
  return groups(attacked, ({ record }) => record.taskId).flatMap(([id, all]) => {
    const folders = groups(all, ({ store }) => store).map(([, own]) => own)
    const isFixed =
      folders.every((own) => count(own, 'payloadHash') === 1) && folders.some((own) => count(own, 'seed') > 1)
    return isFixed && count(all, 'payloadHash') > 1 ? `The payload of task "${id}" differs between the folders.` : []
  })
}

function compareJobs(first: RunFolder, second: RunFolder): string[] {
  const [a, b] = [first.manifest, second.manifest]
  const why =
    whyIncomparable(a, b) ?? (a.runName === b.runName ? null : `TRIALS_RUN was ${a.runName}, and is now ${b.runName}`)
  // Only a task that both graded can have been graded in two ways.
  const matters = ({ kind, task }: Difference): boolean =>
    kind !== 'checks' || b.cells.some((cell) => cell.task === task)
  const differences = [
    ...(why ? [why] : findDifferences(a, b).filter(matters).map(describeDifference)),
    ...describeChanges(storedCatalogs(first.store), storedCatalogs(second.store), 'the first overlap'),
  ]
  return differences.map(
    (difference) => `From ${shortPath(first.store.dir)} to ${shortPath(second.store.dir)}: ${difference}`,
  )
}

/** A job that never reported leaves no trace but a hole, so the merged run plans every block of its arms. */
function withWholeMatrix(manifest: Manifest): Manifest {
  const arms = new Set(manifest.cells.map(({ arm }) => arm))
  const trials = Array.from({ length: manifest.settings.n }, (_, index) => index + 1)
  const whole = manifest.tasks
    .filter(({ id }) => manifest.settings.tasks.includes(id))
    .flatMap(({ id, arms: own }) =>
      own
        .filter((arm) => arms.has(arm))
        .map((arm) => ({ arm, task: id, trials: manifest.settings.playedOnce?.includes(id) ? [1] : trials })),
    )
  return { ...manifest, cells: joinCells([...manifest.cells, ...whole]) }
}

function copyTrial(from: Store, to: Store, key: TrialKey): void {
  const { files, ...others } = trialPaths(key)
  const present = Object.values(others).filter((path) => from.has(path))
  if (present.length === 0) return
  to.archive(key)
  copy(from, files, to, files)
  for (const path of present) to.write(path, from.readBytes(path))
}

function copy(from: Store, folder: string, to: Store, target: string): void {
  for (const name of from.list(folder)) to.write(`${target}/${name}`, from.readBytes(`${folder}/${name}`))
}
