import fs from 'node:fs'
import { createProject, REPO } from './project.ts'

export const REPO_MODULES = `${REPO}/node_modules`

/** A Python developer's folder: no package.json, no node_modules and no Vitest config. `server.mjs` is notes-depot.js. */
export function plainFolder(files = {}) {
  const project = createProject()
  for (const name of ['node_modules', 'package.json', 'vitest.config.ts']) fs.rmSync(project.path(name))
  project.write('server.mjs', fs.readFileSync(`${REPO}/tests/e2e/support/notes-depot.js`))
  for (const [name, content] of Object.entries(files)) project.write(name, content)
  const cli = (args, env = {}) => project.cli(args, { TRIALS_OUT: '', TRIALS_RUN: '', ...env })
  const discard = (name) => fs.rmSync(project.path(name))
  return {
    ...project,
    cli,
    discard,
    run: (args = [], env = {}) => cli(['run', '--n', '1', '--run', 'a', ...args], env),
  }
}
