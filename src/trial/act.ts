import { liveAccess, scriptedAccess } from '../agents/claude-code/credentials.ts'
import { readDeferral } from '../agents/claude-code/deferral.ts'
import { type AgentRun, runAgent } from '../agents/claude-code/run.ts'
import { describeExit } from '../process/guard.ts'
import type { Mask } from '../scripted/input.ts'
import { type ScriptedModel, startScriptedModel } from '../scripted/scripted.ts'
import { trialPaths } from '../store/layout.ts'
import type { ModelInput } from '../store/record.ts'
import { type Assignment, keyOf } from './assignment.ts'
import type { Brief } from './brief.ts'
import type { Sandbox } from './provision.ts'

export interface Acted extends AgentRun {
  deferred: boolean | null
  /** Null on a live model. */
  modelInput: ModelInput | null
}

/** Lets the agent work in the sandbox, and stores its stream as it comes. */
export async function act(trial: Assignment, sandbox: Sandbox, { prompt, env }: Brief): Promise<Acted> {
  const { rig, executable, arm, surface, store, signal } = trial
  const { workspace, server } = sandbox
  const paths = trialPaths(keyOf(trial))
  const log = store.openLog(paths.transcript)
  const model = await startModel(trial, sandbox)
  try {
    const run = await runAgent(rig.guard, {
      ...{ executable, workspace, arm, surface, prompt, signal },
      serverName: rig.plan.experiment.name,
      endpoint: server?.endpoint ?? null,
      access: model ? scriptedAccess(model.url) : liveAccess(rig.plan.env),
      budgetUsd: model ? null : rig.plan.settings.trialBudgetUsd,
      extraEnv: env,
      storeEvent: log.append,
    })
    if (run.exit.stderr !== '') store.write(paths.stderr, run.exit.stderr)
    if (model) store.writeJson(paths.modelInput, model.input)
    const serverExit = server?.listener?.exit
    return {
      ...run,
      fault: serverExit
        ? `The server of arm "${arm.name}" ${describeExit(serverExit)}`
        : (run.fault ?? sandbox.fixture?.faults[0] ?? null),
      deferred: model?.deferred() ?? readDeferral(run.transcript, arm, workspace, server?.endpoint.alwaysLoad ?? false),
      modelInput: model && store.redactor.json(model.input),
    }
  } finally {
    log.close()
    await model?.close()
  }
}

async function startModel(
  { rig, script }: Assignment,
  { workspace, world, claimed, fixture }: Sandbox,
): Promise<ScriptedModel | null> {
  if (!script) return null
  const { name, masks: ownMasks = [] } = rig.plan.experiment
  const masks: Mask[] = [
    [workspace.root, 'folder'],
    // The CLI names some of its own folders after the work folder.
    [workspace.root.replace(/[^A-Za-z0-9]/g, '-'), 'folder'],
    ...claimed.flatMap((id): Mask[] =>
      [id, id.replace(/.*\//, '')].filter((text) => text.length >= 6).map((text) => [text, 'sandbox']),
    ),
    ...ownMasks.map((pattern): Mask => [pattern, 'masked']),
  ]
  const given = structuredClone(world.given)
  return startScriptedModel({
    play: (agent) => script.play({ given, fixtureUrl: fixture?.url ?? '', agent }),
    serverName: name,
    workDir: workspace.workDir,
    masks,
  })
}
