import { basename, dirname, join, resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { Plan } from '../../core/plan.ts'
import { gatePath } from '../../store/layout.ts'
import { Store } from '../../store/store.ts'
import { UsageError } from '../../system/errors.ts'
import { isFile } from '../../system/files.ts'
import type { Catalog } from '../../tools/mcp/catalog.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { serverLabel } from '../../tools/mcp/surface.ts'
import { diffByName } from '../../tools/mcp/tool-changes.ts'
import type { Run } from '../run/run.ts'
import { withTokens } from './catalog-tokens.ts'
import type { Catalogs } from './catalogs.ts'
import { compareCatalogs, overlapDetailsSchema, placeOf } from './catalogs.ts'
import { findIdleChecks } from './checks.ts'
import type { Findings } from './gate.ts'
import { catalogOf } from './loading.ts'
import { findUnknownTools } from './named-tools.ts'
import type { Surveys } from './survey.ts'
import { describeUnmatchedFilters } from './unmatched-filters.ts'
import { findVariantProblems } from './variant.ts'
import { findUnknownSteps, listedBy } from './writes.ts'

const overlapEvidenceSchema = z.object({ details: overlapDetailsSchema })

/** The catalogs that a run's gate saw; none before it has run. */
export function storedCatalogs(store: Store): Catalogs {
  return store.readJson(gatePath('overlap'), overlapEvidenceSchema)?.details.catalogs ?? {}
}

/** Sets side by side what each arm's agent was served, and decides which tools it gets. */
export async function checkOverlap(
  run: Run,
  surveys: Surveys,
): Promise<Findings & { surfaces: Record<string, Surface>; catalogs: Catalogs }> {
  const { name, tools: mode } = run.experiment
  const earlier = readEarlier(run)
  const servers = Object.values(surveys.results).flatMap((survey) =>
    survey.servers.map((server) => ({ survey, server, place: placeOf(survey.arm.name, server.name, name) })),
  )
  const found: Catalogs = {}
  for (const { survey, server, place } of servers) {
    const catalog = catalogOf(survey, server)
    if (catalog) found[place] = run.secrets.redactor.json(await withTokens(catalog, survey, server.name))
  }
  const outages = surveys.problems.concat(
    servers.flatMap(({ survey, server }) =>
      server.outage === null ? [] : `The ${serverLabel(survey.arm.name, server.name, name)} ${server.outage}`,
    ),
  )
  const catalogs = earlier ?? found
  const { surfaces, problems, shared, only, differences } = compareCatalogs(catalogs, mode, name)
  for (const { survey, server } of servers) {
    const surface = surfaces[survey.arm.name]?.[server.name]
    const { guarded, mayShare, uncopied } = server
    if (surface)
      Object.assign(surface, { listed: listedBy(survey, server.name), server: { guarded, mayShare, uncopied } })
  }
  const stale = earlier ? describeChanges(earlier, found, 'TRIALS_OVERLAP') : []
  const hidden = mode === 'own' ? [] : Object.entries(only).filter(([, denied]) => denied.length > 0)
  return {
    surfaces,
    catalogs,
    problems:
      outages.length > 0
        ? outages
        : [
            ...Object.values(surveys.results).flatMap(findVariantProblems),
            ...stale,
            ...problems,
            ...findUnknownTools(run, catalogs),
            ...findUnknownSteps(run, surfaces),
            ...findIdleChecks(run),
          ],
    notes: [
      ...new Set(servers.flatMap(({ server }) => server.notes)),
      ...servers.flatMap(({ survey: { arm, session }, server }) =>
        describeUnmatchedFilters(server, session.witnessed.exchanges, serverLabel(arm.name, server.name, name)),
      ),
      ...(differences.length > 0 ? [`The arms differ in: ${differences.join(', ')}.`] : []),
      ...(hidden.length > 0
        ? [
            `The arms get their ${shared.length} shared tools. Hidden: ${hidden.map(([arm, denied]) => `${denied.length} on ${arm}`).join(', ')}.`,
          ]
        : []),
    ],
    details: { tools: mode ?? null, shared, only, differences, catalogs },
  }
}

/** The arms whose tools or instructions are no longer what `source` recorded. */
export function describeChanges(before: Catalogs, now: Catalogs, source: string): string[] {
  return Object.entries(now).flatMap(([place, catalog]) => {
    const [arm = '', server = ''] = place.split('/')
    const earlier = before[place]
    if (!earlier) return []
    const byName = ({ tools }: Catalog) => tools.map((tool): [string, typeof tool] => [tool.name, tool])
    const changes = diffByName(byName(earlier), byName(catalog)).flatMap(({ name, old, now }) => {
      if (!old || !now) return `${name} is ${now ? 'new' : 'gone'}`
      return [
        ...(old.description === now.description ? [] : [`description of ${name}`]),
        ...(isDeepStrictEqual(old.inputSchema, now.inputSchema) ? [] : [`schema of ${name}`]),
      ]
    })
    if (earlier.instructions !== catalog.instructions) changes.push('server instructions')
    return changes.length === 0
      ? []
      : [`The ${serverLabel(arm, server, '')} has changed since ${source}: ${changes.join(', ')}.`]
  })
}

function readEarlier({ settings, root, arms, experiment }: Plan): Catalogs | null {
  if (settings.overlap === undefined) return null
  const path = resolve(root, settings.overlap)
  const file = [path, join(path, 'overlap.json'), join(path, gatePath('overlap'))].find(isFile)
  const catalogs = file && new Store(dirname(file)).readJson(basename(file), overlapEvidenceSchema)?.details.catalogs
  const lacking = arms.find(({ name, servers }) =>
    Object.keys(servers).some((server) => !(catalogs && placeOf(name, server, experiment.name) in catalogs)),
  )
  if (catalogs && !lacking) return catalogs
  throw new UsageError(
    `TRIALS_OVERLAP is ${JSON.stringify(settings.overlap)}, which ${catalogs ? `does not cover arm "${lacking?.name}"` : 'holds no overlap.json'}.\nPoint it at artifacts/<experiment>/overlap.json from a job that reached every arm.`,
  )
}
