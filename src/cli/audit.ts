import { readEnvironment } from '../experiment/dotenv.ts'
import { auditRun } from '../folder/audit.ts'
import { definitionOf } from '../folder/definition.ts'
import { openRun } from '../folder/open.ts'
import { indent, type Outcome } from './outcome.ts'

export async function run(dir: string, options: { experiment?: string }): Promise<Outcome> {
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
