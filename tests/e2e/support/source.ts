import { join } from 'node:path'
import { createProject, REPO } from './project.ts'

/** A stand-in for the CLI, for `TRIALS_CLAUDE`. It serves baseline arms only. */
export const STAND_IN_AGENT = join(REPO, 'tests/e2e/support/agent.js')

export const TEST_SERVER = join(REPO, 'tests/e2e/support/server.js')

export const RUN = 'out/shop/run'

/** The source of an experiment named "shop". `fields` may use all that shop.ts exports, and overrides the defaults. */
function experiment(fields = '', preamble = '') {
  return `import fs from 'node:fs'
    import { defineExperiment, defineService, fromConfig, http, stdio } from 'vitest-trials'
    import { boxes, calling, local, order, remote, SERVER, setup, solve, task, unruly } from ${JSON.stringify(join(REPO, 'tests/e2e/support/shop.ts'))}
    ${preamble}
    const usual = { name: 'shop', sandboxes: [boxes], prices: { '*': 'list' }, defaults: { n: 1, retries: 0 }, arms: { local: local() }, tasks: [task()] }
    export default defineExperiment({ ...usual, ${fields} })`
}

export function shopProject(fields = '', preamble = '', options = {}) {
  const project = createProject({ 'experiment.ts': experiment(fields, preamble) }, options)
  return {
    ...project,
    run: (env = {}, ...args) => project.vitest(['run', '--project', 'shop', ...args], env),
    redefine: (newFields, newPreamble = preamble) => project.write('experiment.ts', experiment(newFields, newPreamble)),
    record: (trial, dir = RUN) => project.json(`${dir}/results/${trial}.json`),
    /** The lines of a trial's `events` or `wire`. */
    log: (trial, kind, dir = RUN) =>
      project
        .read(`${dir}/transcripts/${trial}.${kind}.jsonl`)
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    /** How often a trial was set up. */
    setups: () => (project.has('setups.log') ? project.read('setups.log').trim().split('\n') : []),
    /** The content of every file below a folder. */
    contents: (dir) => Object.fromEntries(project.list(dir).map((file) => [file, project.read(`${dir}/${file}`)])),
  }
}
