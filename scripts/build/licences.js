import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** The licence of every package that one of these files is from, as Markdown. @type {(files: string[]) => string} */
export function collectLicences(files) {
  const folders = new Set(files.flatMap((file) => /^\/.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []))
  return ['# Packages bundled into vitest-trials\n', ...[...folders].map(describe).sort()].join('\n')
}

/** @type {(folder: string) => string} */
function describe(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry))
  if (!file) throw new Error(`${name} has no licence file, so it cannot be bundled. Make it an external dependency.`)
  return `## ${name} ${version}\n\n${readFileSync(join(folder, file), 'utf8').trim()}\n`
}
