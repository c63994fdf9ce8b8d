import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join, resolve } from 'node:path'
import { SCRIPTED } from '../../core/script.ts'
import { checkPrograms } from '../../engine/run/agents.ts'
import { loadDefinition } from '../../load/load.ts'
import { describeError, UsageError } from '../../system/errors.ts'
import { objectIn, parseJson } from '../../system/text/json.ts'
import { CONFIG_FILES, OWN_CONFIG, planFor } from '../experiments.ts'
import type { Printout } from '../printout.ts'
import type { SourceChoice } from './servers.ts'
import { chooseSources } from './servers.ts'
import { describeServer, starterFor } from './starter.ts'
import { isWorking, surveyServers } from './survey.ts'
import {
  allowImportMeta,
  configTemplate,
  EXPERIMENT_FILE,
  SHOP_TEMPLATE,
  shopStarter,
  toTypeScript,
  toYaml,
} from './templates.ts'

/** What runs through a Vitest config leave in a project. */
const OUTPUT = ['runs/', 'artifacts/', '.vitest-attachments/', '.vitest/']

export async function run(words: string[], options: SourceChoice & { typescript?: boolean }): Promise<Printout> {
  const { typescript, compare = false } = options
  const file = typescript ? EXPERIMENT_FILE : 'trials.yaml'
  const chosen = chooseSources(words, process.argv.includes('--') && words.length > 0, options)
  if (existsSync(file)) throw new UsageError(`${file} exists, and init overwrites nothing. Edit it, or move it away.`)

  const servers = await surveyServers(chosen, process.cwd())
  const lines = servers.flatMap(describeServer)
  const working = servers.filter(isWorking)
  if (servers.length > 0 && working.length === 0) {
    throw new UsageError(
      [...lines, 'No server started, so nothing was written. Fix one, and run this again.'].join('\n'),
    )
  }
  if (working.length > 1 && !compare) {
    lines.push('The agent gets these servers together, on one arm. To give each its own arm, init takes --compare.')
  }
  const starter = servers.length > 0 ? starterFor(servers, compare, dirname(file)) : undefined
  let command = 'npx vitest-trials run'
  if (typescript) {
    const project = writeProject(starter ? toTypeScript(starter) : SHOP_TEMPLATE)
    lines.push(...project.lines)
    command = project.command ?? `${command} ${file}`
  } else {
    writeFileSync(file, toYaml(starter ?? shopStarter()), { flag: 'wx' })
    lines.push(`Wrote ${file}`)
  }
  const obstacle =
    starter && !working.some(({ call }) => call) ? `It has no task yet. Add one to ${file}.` : await findObstacle(file)
  const ending = obstacle ? [obstacle, `After that: ${command}`] : [`Run it, with no key and at no cost: ${command}`]
  return { text: [...lines, '', ...ending].join('\n'), ok: true }
}

/** Why a scripted run would not start. */
async function findObstacle(file: string): Promise<string | null> {
  try {
    await checkPrograms(planFor(await loadDefinition(file, process.cwd()), { model: SCRIPTED }))
    return null
  } catch (error) {
    return `It cannot run yet. ${describeError(error)}`
  }
}

/** Gives no command when the project lacks the packages that its Vitest config would import. */
function writeProject(code: string): { lines: string[]; command?: string } {
  const theirs = CONFIG_FILES.find(existsSync)
  const isInstalled = ['vitest', 'vitest-trials'].every(isInProject)
  // The .mts ending makes it a module whatever package.json says.
  const config = theirs ? OWN_CONFIG : 'vitest.config.mts'
  const isModule =
    existsSync('package.json') && objectIn(parseJson(readFileSync('package.json', 'utf8'))).type === 'module'
  const files = {
    [EXPERIMENT_FILE]: isModule ? code : allowImportMeta(code),
    ...(!isModule && { [join(dirname(EXPERIMENT_FILE), 'package.json')]: '{ "type": "module" }\n' }),
    '.gitignore': `${['node_modules/', '.env', ...OUTPUT].join('\n')}\n`,
    ...(isInstalled && { [config]: configTemplate(!theirs) }),
  }
  const fresh = Object.entries(files).filter(([path]) => !existsSync(path))
  mkdirSync(dirname(EXPERIMENT_FILE), { recursive: true })
  for (const [path, content] of fresh) writeFileSync(path, content, { flag: 'wx' })

  const ignored = readFileSync('.gitignore', 'utf8')
  const unignored = OUTPUT.filter((folder) => !ignored.includes(folder.slice(0, -1)))
  const project = `{ plugins: [trials('${EXPERIMENT_FILE}')] }`
  return {
    lines: [
      ...fresh.map(([path]) => `Wrote ${path}`),
      ...(theirs && isInstalled
        ? [`${theirs} is as it was. To do without --config, add this to its test.projects: ${project}`]
        : []),
      ...(unignored.length > 0
        ? [`To keep what runs write out of git, add to .gitignore: ${unignored.join(' ')}`]
        : []),
    ],
    command: isInstalled ? `npx vitest run --project example${theirs ? ` --config ${OWN_CONFIG}` : ''}` : undefined,
  }
}

function isInProject(name: string): boolean {
  try {
    return Boolean(createRequire(resolve('package.json')).resolve(`${name}/package.json`))
  } catch {
    return false
  }
}
