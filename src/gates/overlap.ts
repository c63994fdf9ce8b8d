import { basename, dirname, join, resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { Surface } from '../agents/claude-code/command.ts'
import { isFile } from '../config/files.ts'
import { UsageError } from '../errors/errors.ts'
import { type Catalog, catalogSchema, readCatalog } from '../mcp/catalog.ts'
import type { Plan } from '../run/plan.ts'
import { gatePath } from '../store/layout.ts'
import { Store } from '../store/store.ts'
import type { Rig } from '../trial/rig.ts'
import { compareCatalogs } from './catalogs.ts'
import type { Findings } from './gate.ts'
import { askServers, selectedArms } from './visit.ts'

export type Catalogs = Record<string, Catalog>

const overlapEvidenceSchema = z.object({ details: z.object({ catalogs: z.record(z.string(), catalogSchema) }) })

/** The catalogs that a run's gate saw; none before it has run. */
export function storedCatalogs(store: Store): Catalogs {
  return store.readJson(gatePath('overlap'), overlapEvidenceSchema)?.details.catalogs ?? {}
}

/** Lists each arm's tools as the CLI would, and decides which of them the agent gets. */
export async function checkOverlap(
  rig: Rig,
): Promise<Findings & { surfaces: Record<string, Surface>; catalogs: Catalogs }> {
  const { plan } = rig
  const earlier = readEarlier(plan)
  // Arms outside the selection are probed too: a job with one arm must expose the same tools as a job with all.
  const probed = await askServers(rig, earlier ? selectedArms(plan) : plan.arms, async (client) =>
    rig.secrets.redactor.json(await readCatalog(client)),
  )
  const catalogs = earlier ?? probed.results
  const { surfaces, problems, shared, only, differences } = compareCatalogs(catalogs, plan.experiment.tools)
  const stale = earlier ? describeChanges(earlier, probed.results, 'TRIALS_OVERLAP') : []
  const hidden = Object.entries(surfaces).filter(([, { denied }]) => denied.length > 0)
  return {
    surfaces,
    catalogs,
    problems: probed.problems.length > 0 ? probed.problems : [...stale, ...problems],
    notes: [
      ...(differences.length > 0 ? [`The arms differ in: ${differences.join(', ')}.`] : []),
      ...(hidden.length > 0
        ? [
            `The arms get their ${shared.length} shared tools. Hidden: ${hidden.map(([arm, { denied }]) => `${denied.length} on ${arm}`).join(', ')}.`,
          ]
        : []),
    ],
    details: { tools: plan.experiment.tools ?? null, shared, only, differences, catalogs },
  }
}

/** The arms whose tools or instructions are no longer what `source` recorded. */
export function describeChanges(before: Catalogs, now: Catalogs, source: string): string[] {
  return Object.entries(now).flatMap(([arm, catalog]) => {
    const earlier = before[arm]
    if (!earlier || isDeepStrictEqual(earlier, catalog)) return []
    const { only, differences } = compareCatalogs({ gone: earlier, new: catalog }, 'own')
    const changes = [
      ...Object.entries(only).flatMap(([side, names]) => names.map((name) => `${name} is ${side}`)),
      ...differences,
    ]
    return changes.length === 0
      ? []
      : [`The server of arm "${arm}" has changed since ${source}: ${changes.join(', ')}.`]
  })
}

function readEarlier({ settings, root, arms }: Plan): Catalogs | null {
  if (settings.overlap === null) return null
  const path = resolve(root, settings.overlap)
  const file = [path, join(path, 'overlap.json'), join(path, gatePath('overlap'))].find(isFile)
  const catalogs = file && new Store(dirname(file)).readJson(basename(file), overlapEvidenceSchema)?.details.catalogs
  const lacking = arms.find(({ name, server }) => server && !(catalogs && name in catalogs))
  if (catalogs && !lacking) return catalogs
  throw new UsageError(
    `TRIALS_OVERLAP is ${JSON.stringify(settings.overlap)}, which ${catalogs ? `does not cover arm "${lacking?.name}"` : 'holds no overlap.json'}.\nPoint it at artifacts/<experiment>/overlap.json from a job that reached every arm.`,
  )
}
