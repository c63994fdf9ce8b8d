import { toldOfCatalog } from '../agents/claude-code/told.ts'
import { presentCalls } from '../grading/evidence.ts'
import { readCatalog } from '../mcp/catalog.ts'
import { withClient } from '../mcp/client.ts'
import { trialPaths } from '../store/layout.ts'
import type { StoredEvidence } from '../store/record.ts'
import { assertJson } from '../text/json.ts'
import type { Acted } from './act.ts'
import { type Assignment, keyOf, toolsAllowedIn } from './assignment.ts'
import { phase } from './phase.ts'
import type { Sandbox } from './provision.ts'
import { changedFiles, type FileSet, readWorkFiles } from './work-files.ts'

/** Stores the files that the agent wrote, and returns them as stored. */
export async function saveFiles(trial: Assignment, { workspace, filesAfterSetup }: Sandbox): Promise<FileSet> {
  const { redactor } = trial.store
  const files: FileSet = new Map()
  for (const [name, content] of changedFiles(filesAfterSetup, await readWorkFiles(workspace.workDir))) {
    files.set(redactor.text(name), redactor.bytes(content))
  }
  for (const [name, content] of files) trial.store.write(`${trialPaths(keyOf(trial)).files}/${name}`, content)
  return files
}

/** Reads the world, and returns the evidence as it will be stored. */
export async function observe(
  trial: Assignment,
  { world, fixture }: Sandbox,
  prompt: string,
  acted: Acted,
): Promise<StoredEvidence> {
  const observed = await phase(trial.rig, 'observe', async () => {
    const value = await trial.task.observe?.({ ...world, toolCalls: presentCalls(acted.transcript) })
    assertJson(value, 'observe()')
    return value
  })
  const evidence: StoredEvidence = {
    prompt,
    given: world.given,
    hidden: world.hidden,
    observed,
    requests: (fixture?.requests ?? []).map(({ at, ...request }) => ({
      ...request,
      atMs: Math.round(at - acted.spawnedAt),
    })),
    allowedTools: toolsAllowedIn(trial),
    timedOut: acted.timedOut,
    deferred: acted.deferred,
  }
  return trial.store.redactor.json(JSON.parse(JSON.stringify(evidence)))
}

/** Descriptions and instructions reach the model without showing in the transcript, so the server is asked again. */
export async function askCatalog(
  { rig, surface, store }: Assignment,
  { server, workspace }: Sandbox,
): Promise<StoredEvidence['catalog']> {
  if (!server) return { instructions: '', tools: {} }
  const catalog = await phase(rig, "Reading the server's catalog", () =>
    withClient(rig.guard, server.endpoint, workspace, readCatalog),
  )
  return store.redactor.json(toldOfCatalog(catalog, rig.plan.experiment.name, surface))
}
