import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Definition } from '../../core/definition.ts'
import { serversOf } from '../../core/experiment.ts'
import type { HttpServerContext } from '../../core/server.ts'
import { findChangedServers } from '../../engine/changes/conflicts.ts'
import { type Hashes, hashForRun } from '../../engine/changes/hashes.ts'
import { resolveServers } from '../../engine/changes/resolve-servers.ts'
import type { Manifest, ResolvedServers } from '../../store/manifest.ts'
import { findFreePort } from '../../system/process/loopback.ts'
import type { Redactor } from '../../system/secrets/redactor.ts'

/** Where today's definition is not the one that the run was made with. */
export async function checkDefinition(
  manifest: Manifest,
  definition: Definition,
  redactor: Redactor,
): Promise<string[]> {
  const { cells, hashes } = manifest
  const now = hashForRun(definition, manifest)
  const changed = (kind: keyof Hashes, names: string[]): string[] =>
    [...new Set(names)].filter((name) => now[kind]?.[name] !== hashes[kind]?.[name])
  const [arms, tasks] = [cells.map(({ arm }) => arm), cells.map(({ task }) => task)]
  const servers = findChangedServers(manifest, await resolveWithoutRun(manifest, definition, redactor))
  return [
    ...changed('arms', arms).map((name) => `Arm "${name}" has changed since the run.`),
    ...servers.map((change) => `${change} since the run.`),
    ...changed('prompts', tasks).map((id) => `The set-up or prompt of task "${id}" has changed since the run.`),
    ...changed('scripts', tasks).map((id) => `The script of task "${id}" has changed since the run.`),
    ...changed('graders', tasks).map((id) => `The grader of task "${id}" has changed since the run. Run regrade.`),
  ]
}

function needsRun(): never {
  throw new Error('Only a run has this.')
}

/** An audit starts nothing, so it leaves out a server that waits for something or needs a service, a secret or a variable. */
async function resolveWithoutRun(
  { resolved, settings }: Manifest,
  { experiment, root }: Definition,
  redactor: Redactor,
): Promise<ResolvedServers> {
  const arms = Object.entries(experiment.arms).map(([name, arm]) => {
    const servers = Object.entries(serversOf(arm, experiment.name)).filter(
      ([server, { configure }]) => resolved?.[name]?.[server] && configure.constructor.name !== 'AsyncFunction',
    )
    return { name, servers: Object.fromEntries(servers) }
  })
  const dir = mkdtempSync(join(tmpdir(), 'audit-'))
  const unknown = new Proxy({}, { get: needsRun, ownKeys: needsRun })
  const makeContext = async (): Promise<HttpServerContext> => ({
    ...{ env: unknown, secrets: unknown, use: needsRun, choices: settings.choices, trial: null },
    addSecret: (name, value) => redactor.add(name, value),
    stateDir: mkdtempSync(join(dir, 't')),
    port: await findFreePort(),
  })
  return resolveServers(arms, { root, redactor, makeContext }).finally(() => rmSync(dir, { recursive: true }))
}
