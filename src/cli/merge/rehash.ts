import { HASH_VERSION, hashForRun } from '../../engine/changes/hashes.ts'
import type { Manifest } from '../../store/manifest.ts'
import type { RunFolder } from '../../store/open.ts'
import { describeError, UsageError } from '../../system/errors.ts'

/**
 * Folders of two releases hash the definition in two ways, and only the definition itself can say whether they agree.
 * Each old hash that it still gives becomes the new one, and any other stays, as a conflict.
 */
export async function withOneHashVersion(runs: RunFolder[]): Promise<RunFolder[]> {
  const current = runs.find(({ manifest }) => manifest.hashVersion === HASH_VERSION)
  if (!current || runs.every(({ manifest }) => manifest.hashVersion === HASH_VERSION)) return runs
  const { definitionOf } = await import('../../load/of-run.ts')
  const definition = await definitionOf(current.manifest, undefined).catch((error) => {
    const [cause] = describeError(error).split('\n')
    throw new UsageError(
      `Two releases wrote these folders, so merging them needs the experiment's file. ${cause}\nRun merge from the project's root.`,
    )
  })

  const rehash = (manifest: Manifest): Manifest => {
    const old = hashForRun(definition, manifest)
    const now = hashForRun(definition, { ...manifest, hashVersion: HASH_VERSION })
    const convert = (kind: 'arms' | 'prompts' | 'graders'): Record<string, string> =>
      Object.fromEntries(
        Object.entries(manifest.hashes[kind]).map(([name, hash]) => [
          name,
          (hash === old[kind][name] && now[kind][name]) || hash,
        ]),
      )
    const hashes = {
      ...manifest.hashes,
      arms: convert('arms'),
      prompts: convert('prompts'),
      graders: convert('graders'),
    }
    return { ...manifest, hashVersion: HASH_VERSION, hashes }
  }
  // The old ones go first, so that the gate evidence which stands for the merged run has new hashes.
  const isOld = ({ manifest }: RunFolder): boolean => manifest.hashVersion !== HASH_VERSION
  return [
    ...runs.filter(isOld).map(({ store, manifest }) => ({ store, manifest: rehash(manifest) })),
    ...runs.filter((run) => !isOld(run)),
  ]
}
