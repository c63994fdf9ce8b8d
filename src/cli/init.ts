import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { UsageError } from '../experiment/errors.ts'
import { configTemplate, EXPERIMENT_FILE, SHOP_TEMPLATE } from '../init/templates.ts'
import { CONFIG_FILES, OWN_CONFIG } from './experiments.ts'
import type { Outcome } from './outcome.ts'

export async function run({ from, server }: { from?: string; server?: string[] }): Promise<Outcome> {
  if (server && !from) throw new UsageError('--server chooses from an MCP config. Name that with --from FILE.')
  if (existsSync(EXPERIMENT_FILE)) {
    throw new UsageError(
      `${EXPERIMENT_FILE} exists, and init overwrites nothing. Move it away, or run it: npx vitest run --project example`,
    )
  }
  const { code, lines } = from
    ? await (await import('../init/survey.ts')).surveyConfig(from, server, process.cwd())
    : { code: SHOP_TEMPLATE, lines: [] }

  const theirs = CONFIG_FILES.find(existsSync)
  // The .mts ending makes it a module whatever package.json says.
  const config = theirs ? OWN_CONFIG : 'vitest.config.mts'
  const files = {
    [EXPERIMENT_FILE]: code,
    [`${dirname(EXPERIMENT_FILE)}/.gitignore`]: 'runs/\n',
    [config]: configTemplate(!theirs),
  }
  const fresh = Object.entries(files).filter(([path]) => !existsSync(path))
  mkdirSync(dirname(EXPERIMENT_FILE), { recursive: true })
  for (const [path, content] of fresh) writeFileSync(path, content, { flag: 'wx' })

  const project = `{ plugins: [trials('${EXPERIMENT_FILE}')] }`
  return {
    text: [
      ...lines,
      ...fresh.map(([path]) => `Wrote ${path}`),
      ...(theirs ? [`${theirs} is as it was. To do without --config, add this to its test.projects: ${project}`] : []),
      '',
      `Run it, with no key and at no cost: npx vitest run --project example${theirs ? ` --config ${OWN_CONFIG}` : ''}`,
    ].join('\n'),
    ok: true,
  }
}
