import { describeGates, GateError, runGates } from '../engine/gates/run-gates.ts'
import { checkAgents } from '../engine/run/agents.ts'
import { withRun } from '../engine/run/launch.ts'
import { artifactsDir } from '../engine/run/plan.ts'
import type { GateEvidence } from '../store/manifest.ts'
import { Store } from '../store/store.ts'
import { shortPath } from '../system/text/short-path.ts'
import { type ConfigOptions, findExperiments, planFor } from './experiments.ts'
import { indent, type Printout } from './printout.ts'

export async function run(name: string | undefined, options: ConfigOptions): Promise<Printout> {
  const results: { experiment: string; evidence: GateEvidence[]; lines: string[] }[] = []
  for (const plan of (await findExperiments(name, options)).map((one) => planFor(one, options))) {
    await checkAgents(plan)
    const result = await withRun(plan, async (run) => {
      try {
        const { evidence } = await runGates(run, new Store(artifactsDir(plan), run.secrets.redactor))
        return { evidence, lines: [...describeGates(evidence), `Evidence: ${shortPath(artifactsDir(plan))}`] }
      } catch (error) {
        if (error instanceof GateError) return { evidence: error.evidence, lines: [error.message] }
        throw error
      }
    })
    results.push({ experiment: plan.experiment.name, ...result })
  }
  return {
    text: results.flatMap(({ experiment, lines }) => [experiment, ...indent(lines)]).join('\n'),
    json: Object.fromEntries(results.map(({ experiment, evidence }) => [experiment, evidence])),
    ok: results.every(({ evidence }) => evidence.every(({ pass }) => pass)),
  }
}
