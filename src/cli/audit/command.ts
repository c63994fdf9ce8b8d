import { readEnvironment } from '../../load/dotenv.ts'
import { definitionOf } from '../../load/of-run.ts'
import { openRun } from '../../store/open.ts'
import { indent, type Printout } from '../printout.ts'
import { auditRun } from './checks.ts'

export async function run(dir: string, options: { experiment?: string }): Promise<Printout> {
  const folder = openRun(dir)
  const definition = await definitionOf(folder.manifest, options.experiment)
  const checks = await auditRun(folder, definition, readEnvironment(definition.root))
  const ok = checks.every(({ problems }) => problems.length === 0)
  const lines = checks.flatMap(({ name, problems }) => [
    `${problems.length === 0 ? '✓' : '✗'} ${name}`,
    ...indent(problems),
  ])
  return {
    text: [...lines, ok ? 'The run is fit to publish.' : 'The run is not fit to publish.'].join('\n'),
    json: { ok, checks },
    ok,
  }
}
