import { mkdtempSync, rmSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Definition } from '../../core/resolved.ts'
import type { HttpServerContext } from '../../core/server.ts'
import type { Difference } from '../../engine/changes/differences.ts'
import { describeDifference, findDifferences } from '../../engine/changes/differences.ts'
import { fingerprintOf, hashFiles } from '../../engine/changes/fingerprint.ts'
import { resolveServers } from '../../engine/changes/resolve-servers.ts'
import type { Manifest, ResolvedServers } from '../../store/manifest.ts'
import { findFreePort } from '../../system/process/loopback.ts'
import type { Redactor } from '../../system/secrets/redactor.ts'
import { withHome } from '../../tools/mcp/data/redirect.ts'
import { contextWithoutRun, needsRun } from '../without-run.ts'

/** Where today's experiment is not the one that the run was made with. */
export async function checkDefinition(
  manifest: Manifest,
  definition: Definition,
  redactor: Redactor,
): Promise<string[]> {
  const { cells, fingerprint: stored } = manifest
  const serverFiles = Object.entries(stored.serverFiles).map(([arm, files]) => [
    arm,
    hashFiles(Object.keys(files).map((key) => [key, resolve(definition.root, withHome(key, homedir()))])),
  ])
  const fingerprint = { ...fingerprintOf(definition, manifest.settings), serverFiles: Object.fromEntries(serverFiles) }
  const resolved = await resolveWithoutRun(manifest, definition, redactor)
  // The report says that a run was graded again after an edit.
  const files =
    stored.regradedWith && !isDeepStrictEqual(stored.files, fingerprint.files) ? stored.regradedWith : stored.files
  const differences = findDifferences(
    { ...manifest, fingerprint: { ...stored, files } },
    { ...manifest, definition: definition.source, fingerprint, resolved },
  )
  const gone = [...new Set(cells.map(({ arm }) => arm))].filter((arm) => !(arm in definition.experiment.arms))
  const advise = ({ kind, subject }: Difference): string => {
    const isServers = Object.values(stored.serverFiles).some((named) => subject in named)
    return kind === 'checks'
      ? ' Run regrade.'
      : kind === 'file' && !isServers
        ? ' If only checks or comments changed, run regrade.'
        : ''
  }
  return [
    ...gone.map((arm) => `The experiment has no arm "${arm}" now.`),
    ...differences.map((difference) => `${describeDifference(difference)} since the run.${advise(difference)}`),
  ]
}

/** An audit starts nothing, so it leaves out a server that waits for something or needs a service, a secret or a variable. */
async function resolveWithoutRun(
  { resolved, settings }: Manifest,
  { experiment, root, file }: Definition,
  redactor: Redactor,
): Promise<ResolvedServers> {
  const arms = Object.entries(experiment.arms).map(([name, arm]) => {
    const servers = Object.entries(arm.servers).filter(
      ([server, { configure }]) => resolved?.[name]?.[server] && configure.constructor.name !== 'AsyncFunction',
    )
    return { name, servers: Object.fromEntries(servers) }
  })
  const dir = mkdtempSync(join(tmpdir(), 'audit-'))
  const unknown = new Proxy({}, { get: needsRun, ownKeys: needsRun })
  const makeContext = async (): Promise<HttpServerContext> => ({
    ...contextWithoutRun(unknown, ({ name, value }) => redactor.add(name, value), experiment.isSecret),
    secrets: unknown,
    choices: settings.choices,
    stateDir: mkdtempSync(join(dir, 't')),
    port: await findFreePort(),
  })
  const resolving = resolveServers(arms, { root, dir: dirname(file), redactor, makeContext })
  return (await resolving.finally(() => rmSync(dir, { recursive: true }))).resolved
}
