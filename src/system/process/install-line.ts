import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { DIST_DIR } from './package.ts'

/** The command that installs packages where this one finds them: beside it, whether in a project, globally or by `npx`. */
export function installLine(...specs: string[]): string {
  return installLineFrom(dirname(DIST_DIR), specs)
}

/** `dir` is where this package lies. */
export function installLineFrom(dir: string, specs: string[]): string {
  const line = (command: string): string => `${command} ${specs.map(quote).join(' ')}`
  // A checkout has none.
  const owner = /^(.*?)\/(node_modules|\.pnpm)\//.exec(dir)?.[1]
  if (/\/pnpm\/global\//.test(dir)) return line('pnpm add -g')
  if (/\/yarn\/global\//.test(dir)) return line('yarn global add')
  if (dir.includes('/.pnpm/')) return line('pnpm add -D')
  if (dir.includes('/.yarn/') || (owner && existsSync(join(owner, 'yarn.lock')))) return line('yarn add -D')
  if (owner && basename(dirname(owner)) === '_npx') return npxLine(owner, specs)
  if (!owner || basename(owner) !== 'lib' || existsSync(join(owner, 'package.json'))) return line('npm install -D')
  const prefix = dirname(owner)
  return line(
    prefix === resolve(process.execPath, '../..') ? 'npm install -g' : `npm install -g --prefix ${quote(prefix)}`,
  )
}

/** `npx` has a folder for each set of packages, so the line names those of this one again. */
function npxLine(folder: string, specs: string[]): string {
  const { dependencies = {} } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const kept = Object.entries<string>(dependencies)
    .filter(([name]) => !specs.some((spec) => `${spec}@`.startsWith(`${name}@`)))
    .map(([name, range]) => (range.startsWith('file:') ? resolve(folder, range.slice(5)) : `${name}@${range}`))
  return `npx ${[...kept, ...specs].map((spec) => `-p ${quote(spec)}`).join(' ')} vitest-trials …`
}

const quote = (word: string): string => (/^[\w@/.:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)
