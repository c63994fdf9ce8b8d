import { NO_TOOLS, type Surface } from '../agents/claude-code/command.ts'
import type { Means } from '../trial/assignment.ts'
import { dryRun } from './dry-run.ts'
import type { Findings } from './gate.ts'
import { selectedArms, visitArms } from './visit.ts'

/** Shows that the real CLI loads exactly the expected tools on each arm. */
export async function checkArms(
  { rig, executable, signal }: Means,
  surfaces: Record<string, Surface>,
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
