import type { Launch } from '../agents/claude-code/command.ts'
import { type ModelAccess, scriptedAccess } from '../agents/claude-code/credentials.ts'
import { type AgentRun, runAgent } from '../agents/claude-code/run.ts'
import { startScriptedModel } from '../scripted/scripted.ts'
import type { Rig } from '../trial/rig.ts'

/** A short TRIALS_TIMEOUT_S is meant for the agent's work, and must not fail the gates. */
const DRY_RUN_S = 90

type DryRun = Pick<Launch, 'executable' | 'workspace' | 'arm' | 'endpoint' | 'surface'> & {
  access?: ModelAccess
  signal: AbortSignal
}

/** Starts the real CLI as a trial would, against a scripted model that ends at once. It costs no tokens. */
export async function dryRun(rig: Rig, { arm, access, ...launch }: DryRun): Promise<AgentRun> {
  const serverName = rig.plan.experiment.name
  const model = await startScriptedModel({
    play: () => 'Ready.',
    serverName,
    workDir: launch.workspace.workDir,
    masks: [],
  })
  try {
    return await runAgent(rig.guard, {
      ...launch,
      arm: { ...arm, timeoutS: DRY_RUN_S },
      serverName,
      access: { ...access, ...scriptedAccess(model.url) },
      extraEnv: {},
      budgetUsd: null,
      prompt: 'Say that you are ready.',
      storeEvent: (event) => event,
    })
  } finally {
    await model.close()
  }
}
