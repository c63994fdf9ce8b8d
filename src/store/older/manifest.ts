import { objectIn } from '../../system/text/json.ts'

/** A run.json of format 1 or 2, with the fields of today's that follow from it. */
export function upgradeManifest(value: unknown): unknown {
  const manifest = objectIn(value)
  if (!Array.isArray(manifest.arms)) return value
  return {
    ...manifest,
    arms: manifest.arms.map(objectIn).map((arm) => ({ underTest: arm.transport !== null, ...arm })),
  }
}
