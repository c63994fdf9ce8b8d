import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { UsageError } from '../../system/errors.ts'
import { objectIn, parseJson } from '../../system/text/json.ts'
import { CONFIG_FILES, OWN_CONFIG } from '../experiments.ts'
import type { Printout } from '../printout.ts'
import { allowImportMeta, configTemplate, EXPERIMENT_FILE, SHOP_TEMPLATE } from './templates.ts'

/** What runs leave in a project. */
const OUTPUT = ['runs/', 'artifacts/', '.vitest-attachments/', '.vitest/']

export async function run(options: { from?: string; server?: string[]; compare?: boolean }): Promise<Printout> {
  const { from, server, compare } = options
  if (!from && (server || compare)) {
    throw new UsageError(
      `${server ? '--server chooses from' : '--compare needs'} an MCP config. Name that with --from FILE.`,
    )
  }
  if (existsSync(EXPERIMENT_FILE)) {
    throw new UsageError(
      `${EXPERIMENT_FILE} exists, and init overwrites nothing. Move it away, or run it: npx vitest run --project example`,
    )
  }
  const { code, lines } = from
    ? await (await import('./from-config.ts')).starterFromConfig(from, options, process.cwd())
    : { code: SHOP_TEMPLATE, lines: [] }

  const theirs = CONFIG_FILES.find(existsSync)
  // The .mts ending makes it a module whatever package.json says.
  const config = theirs ? OWN_CONFIG : 'vitest.config.mts'
  const isModule =
    existsSync('package.json') && objectIn(parseJson(readFileSync('package.json', 'utf8'))).type === 'module'
  const files = {
    [EXPERIMENT_FILE]: isModule ? code : allowImportMeta(code),
    ...(!isModule && { [join(dirname(EXPERIMENT_FILE), 'package.json')]: '{ "type": "module" }\n' }),
    '.gitignore': `${['node_modules/', '.env', ...OUTPUT].join('\n')}\n`,
    [config]: configTemplate(!theirs),
  }
  const fresh = Object.entries(files).filter(([path]) => !existsSync(path))
  mkdirSync(dirname(EXPERIMENT_FILE), { recursive: true })
  for (const [path, content] of fresh) writeFileSync(path, content, { flag: 'wx' })

  const ignored = readFileSync('.gitignore', 'utf8')
  const unignored = OUTPUT.filter((folder) => !ignored.includes(folder.slice(0, -1)))
  const project = `{ plugins: [trials('${EXPERIMENT_FILE}')] }`
  return {
    text: [
      ...lines,
      ...fresh.map(([path]) => `Wrote ${path}`),
      ...(theirs ? [`${theirs} is as it was. To do without --config, add this to its test.projects: ${project}`] : []),
      ...(unignored.length > 0
        ? [`To keep what runs write out of git, add to .gitignore: ${unignored.join(' ')}`]
        : []),
      '',
      `Run it, with no key and at no cost: npx vitest run --project example${theirs ? ` --config ${OWN_CONFIG}` : ''}`,
    ].join('\n'),
    ok: true,
  }
}
