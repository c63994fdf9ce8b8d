import { nameForModel } from '../../agents/tool-names.ts'
import type { StoredEvidence } from '../../core/record.ts'
import type { FileSet } from '../../grading/evidence.ts'
import { presentCalls } from '../../grading/evidence.ts'
import { catalogOnRecord } from '../../grading/shown.ts'
import { trialPaths } from '../../store/layout.ts'
import type { Store } from '../../store/store.ts'
import { assertJson } from '../../system/text/json.ts'
import { keyOf } from '../run/matrix.ts'
import type { Run } from '../run/run.ts'
import type { Trial } from './equipped.ts'
import { phase } from './phase.ts'
import type { Provisions } from './provision.ts'
import type { Session } from './session.ts'
import type { TaskRequest } from './task-request.ts'
import { allowedTools } from './tools.ts'
import { changedFiles, readWorkFiles } from './work-files.ts'

/** Stores the files that the agent wrote, and returns them as stored. */
export async function saveFiles(trial: Trial, { workspace, filesAfterSetup, copies }: Provisions): Promise<FileSet> {
  const { redactor } = trial.store
  const files: FileSet = new Map()
  const now = await readWorkFiles(workspace.workDir, copies.paths, trial.arm.shell !== undefined)
  for (const [name, content] of changedFiles(filesAfterSetup, now)) {
    files.set(redactor.text(name), redactor.bytes(content))
  }
  for (const [name, content] of files) trial.store.write(`${trialPaths(keyOf(trial)).files}/${name}`, content)
  return files
}

/** All the evidence but what `observe` gives, as it will be stored. */
export function gatherEvidence(
  { arm, task, surface, store, recorded }: Trial,
  { world, fixture }: Provisions,
  { prompt, hasPayload }: TaskRequest,
  { witnessed, startedAt, timedOut, deferred, cutShort, wasPlanted, steps }: Session,
): StoredEvidence {
  return asStored(store, {
    prompt,
    given: world.given,
    hidden: world.hidden,
    requests: (fixture?.requests ?? []).map(({ at, ...request }) => ({ ...request, atMs: Math.round(at - startedAt) })),
    allowedTools: allowedTools(arm, surface, witnessed.exchanges, task.plant),
    timedOut,
    deferred,
    isReplay: recorded && true,
    hasShell: arm.shell && true,
    wasPlanted,
    ...steps,
    cutShort: cutShort ?? undefined,
    catalog: hasPayload ? catalogOnRecord(witnessed, (tool) => nameForModel(arm.agent, tool)) : undefined,
  })
}

/** Reads the world. It gives the evidence with that in it, and with the requests that came in the meantime. */
export async function observe(
  run: Run,
  trial: Trial,
  provisions: Provisions,
  request: TaskRequest,
  session: Session,
): Promise<StoredEvidence> {
  const observed = await phase(run, 'observe', async () => {
    const value = await trial.task.observe?.({ ...provisions.world, toolCalls: presentCalls(session.witnessed.calls) })
    assertJson(value, 'observe()')
    return value
  })
  return { ...gatherEvidence(trial, provisions, request, session), ...asStored(trial.store, { observed }) }
}

function asStored<T>({ redactor }: Store, value: T): T {
  return redactor.json(JSON.parse(JSON.stringify(value)))
}
