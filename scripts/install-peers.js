// Installs the optional agents for the tests and the benchmark, and links them into node_modules, where a user's are.
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'

const ROOT = fileURLToPath(new URL('..', import.meta.url))
const PEERS = join(ROOT, 'peers')
const STAMP = join(PEERS, 'node_modules', '.installed-from.json')

const lock = readFileSync(join(PEERS, 'package-lock.json'), 'utf8')
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== lock) {
  await execa('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: PEERS, stdio: 'inherit' })
  writeFileSync(STAMP, lock)
}

const { dependencies } = JSON.parse(readFileSync(join(PEERS, 'package.json'), 'utf8'))
for (const name of Object.keys(dependencies)) {
  const link = join(ROOT, 'node_modules', name)
  rmSync(link, { recursive: true, force: true })
  mkdirSync(dirname(link), { recursive: true })
  symlinkSync(relative(dirname(link), join(PEERS, 'node_modules', name)), link)
}
console.log(`Agents: ${Object.keys(dependencies).join(', ')}`)
