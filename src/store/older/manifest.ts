import { FORMAT_VERSION } from '../../core/record.ts'
import type { Json } from '../../system/text/json.ts'
import { objectIn } from '../../system/text/json.ts'

/** A run.json of format 1 or 2, with the fields of today's that follow from it. It keeps its version. */
export function upgradeManifest(value: unknown): unknown {
  const manifest = objectIn(value)
  if (!(Number(manifest.formatVersion) < 3) || !Array.isArray(manifest.arms)) return value
  const { arms, prompts, graders, scripts } = objectIn(manifest.hashes)
  const byName = (hashes: unknown, fields: (hash: Json | undefined, name: string) => object): object =>
    Object.fromEntries(Object.entries(objectIn(hashes)).map(([name, hash]) => [name, fields(hash, name)]))
  return {
    // Their hashes were of the text of functions, one for a whole arm or a part of a task.
    fingerprint: {
      method: manifest.hashVersion ?? 1,
      arms: byName(arms, (definition) => ({ definition })),
      tasks: byName(prompts, (hash, id) => ({
        'set-up or prompt': hash,
        ...(scripts && { script: objectIn(scripts)[id] ?? '' }),
      })),
      checks: byName(graders, (checks) => ({ checks })),
      files: {},
      taskFiles: [],
      serverFiles: {},
    },
    ...manifest,
    arms: manifest.arms.map(objectIn).map((arm) => ({ underTest: arm.transport !== null, ...arm })),
  }
}

interface Versioned {
  formatVersion: number
  fingerprint: { method: number }
}

/** Why what is stored of a run's experiment cannot be set beside another's, or beside today's. Null when it can. */
export function whyIncomparable(run: Versioned, other?: Versioned): string | null {
  const { formatVersion, fingerprint } = other ?? {
    formatVersion: FORMAT_VERSION,
    fingerprint: { method: FINGERPRINT_METHOD },
  }
  if (run.formatVersion === formatVersion && run.fingerprint.method === fingerprint.method) return null
  const name = (one: Versioned): string =>
    `format ${one.formatVersion}${one.fingerprint.method < one.formatVersion ? ', begun in format 1' : ''}`
  return other
    ? `One is of ${name(run)}, and the other of ${name(other)}`
    : `It is of ${name(run)}, and this release writes format ${formatVersion}`
}

export const FINGERPRINT_METHOD = 3
