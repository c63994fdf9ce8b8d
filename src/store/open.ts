import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import type { TrialKey, TrialRecord } from '../core/record.ts'
import { describeError, UsageError } from '../system/errors.ts'
import { ATTEMPTS_DIR, MANIFEST_FILE, RESULTS_DIR, trialPaths } from './layout.ts'
import { type Manifest, manifestSchema } from './manifest.ts'
import { recordSchema } from './record.ts'
import { Store } from './store.ts'

export interface RunFolder {
  store: Store
  manifest: Manifest
}

export function openFolder(dir: string): Store {
  if (statSync(dir, { throwIfNoEntry: false })?.isDirectory()) return new Store(resolve(dir))
  throw new UsageError(`There is no folder at ${dir}. Name one run, such as runs/<run>.`)
}

export function openRun(dir: string): RunFolder {
  const store = openFolder(dir)
  const manifest = store.readJson(MANIFEST_FILE, manifestSchema)
  if (manifest) return { store, manifest }
  throw new UsageError(`${dir} has no ${MANIFEST_FILE}. Name one run, such as runs/<run>.`)
}

export function plannedKeys({ cells }: Pick<Manifest, 'cells'>): TrialKey[] {
  return cells.flatMap(({ arm, task, trials }) => trials.map((trialN) => ({ arm, taskId: task, trialN })))
}

/** The trials that have a record, planned or not. */
export function storedKeys(store: Store): TrialKey[] {
  return store.names(RESULTS_DIR).flatMap((arm) =>
    store.names(`${RESULTS_DIR}/${arm}`).flatMap((taskId) =>
      store
        .names(`${RESULTS_DIR}/${arm}/${taskId}`)
        .filter((name) => /^\d+\.json$/.test(name))
        .map((name) => ({ arm, taskId, trialN: Number.parseInt(name, 10) })),
    ),
  )
}

/** The record; undefined when there is none; or why it cannot be read. */
export function tryRecord(store: Store, key: TrialKey): TrialRecord | string | undefined {
  try {
    return store.readJson(trialPaths(key).record, recordSchema)
  } catch (error) {
    return describeError(error).split('\n').slice(0, 3).join(' ')
  }
}

/** The folders of earlier attempts, oldest first, each as a prefix such as `attempts/1/`. */
export function attemptPrefixes(store: Store): string[] {
  const names = store.names(ATTEMPTS_DIR).filter((name) => !name.startsWith('.'))
  return names.sort((x, y) => Number(x) - Number(y)).map((name) => `${ATTEMPTS_DIR}/${name}/`)
}
