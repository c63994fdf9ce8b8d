import { NO_TOOLS, type Surface } from '../agent/command.ts'
import type { Rig } from '../trial/rig.ts'
import { dryRun } from './dry-run.ts'
import { type Findings, selectedArms, visitArms } from './gate.ts'

/** Shows that the real CLI loads exactly the expected tools on each arm. */
export async function checkArms(
  rig: Rig,
  executable: string,
  surfaces: Record<string, Surface>,
  signal: AbortSignal,
): Promise<Findings & { agentVersion: string | null }> {
  const { results, problems } = await visitArms(rig, selectedArms(rig.plan), async (arm, { workspace, server }) => {
    const surface = surfaces[arm.name] ?? NO_TOOLS
    const { transcript, fault } = await dryRun(rig, {
      executable,
      workspace,
      arm,
      surface,
      signal,
      endpoint: server?.endpoint ?? null,
    })
    return { version: transcript.start?.version ?? null, loaded: transcript.start?.tools ?? null, ...surface, fault }
  })
  const arms = Object.values(results)
  return {
    problems: [...problems, ...new Set(arms.flatMap(({ fault }) => fault ?? []))],
    notes: [],
    details: results,
    agentVersion: arms[0]?.version ?? null,
  }
}
