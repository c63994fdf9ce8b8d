import { cpSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { TrialRecord } from '../src/core/record.ts'
import { openRun, plannedKeys, tryRecord } from '../src/store/open.ts'
import { type Cost, measure } from './measure.ts'

export const CHECKOUT = fileURLToPath(new URL('..', import.meta.url))

const BIN = 'node_modules/vitest-trials/bin/vitest-trials.js'
const VITEST = 'node_modules/vitest/vitest.mjs'

export type Variables = Record<string, string>

export interface Ran extends Cost {
  runDir: string
  records: TrialRecord[]
}

/** A user's project in a temp folder: the files of bench/project, with the built package in its node_modules. */
export class Project {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), 'bench-')))
  /** The whole environment of every command. Nothing of the user's model settings is in it. */
  readonly env: Variables = {
    PATH: process.env.PATH ?? '',
    HOME: this.path('home'),
    NO_COLOR: '1',
    npm_config_update_notifier: 'false',
    TRIALS_MODEL: 'scripted',
    TRIALS_OUT: this.path('out'),
    TRIALS_SEED: 'bench',
    TRIALS_RETRIES: '0',
  }
  #runs = 0

  constructor() {
    cpSync(join(CHECKOUT, 'bench/project'), this.dir, { recursive: true })
    writeFileSync(this.path('package.json'), '{ "type": "module" }')
    mkdirSync(this.path('home'))
    // A copy, since Vite would follow a link out of node_modules and treat the package as source.
    for (const name of ['package.json', 'bin', 'dist']) {
      cpSync(join(CHECKOUT, name), this.path('node_modules/vitest-trials', name), { recursive: true })
    }
    for (const name of readdirSync(join(CHECKOUT, 'node_modules')).filter((name) => !name.startsWith('.'))) {
      symlinkSync(join(CHECKOUT, 'node_modules', name), this.path('node_modules', name))
    }
  }

  path(...parts: string[]): string {
    return join(this.dir, ...parts)
  }

  node(args: string[], env: Variables = {}): ReturnType<typeof measure> {
    return measure({ command: process.execPath, args, env: { ...this.env, ...env }, cwd: this.dir })
  }

  /** The `vitest-trials` command. */
  cli(...args: string[]): ReturnType<typeof measure> {
    return this.node([BIN, ...args])
  }

  /** A new run of the experiment in `<name>.ts`. */
  async run(name: string, env: Variables = {}): Promise<Ran> {
    const config = `import { trials } from 'vitest-trials'
      export default { test: { projects: [{ plugins: [trials('${name}.ts')] }] } }`
    writeFileSync(this.path('vitest.config.ts'), config)
    const run = `run-${++this.#runs}`
    const args = [VITEST, 'run', '--project', name]
    const cost = await this.node(args, { ...env, TRIALS_RUN: run })
    const runDir = this.path('out', name, run)
    return { ...cost, runDir, records: readRecords(runDir) }
  }

  /** A new run through `vitest-trials run`, with no Vitest config. */
  runAlone(file: string, env: Variables): Promise<Cost> {
    return this.node([BIN, 'run', file], { ...env, TRIALS_RUN: `run-${++this.#runs}` })
  }

  /** Vitest on one empty test, with no plugin: the part of a run's start that is not ours. */
  emptyVitest(launcher: 'node' | 'npx'): Promise<Cost> {
    writeFileSync(this.path('empty.test.ts'), "import { test } from 'vitest'\ntest('empty', () => {})")
    writeFileSync(this.path('empty.config.ts'), "export default { test: { projects: [{ test: { name: 'empty' } }] } }")
    const args = ['run', '--config', this.path('empty.config.ts'), '--root', this.dir]
    if (launcher === 'node') return this.node([VITEST, ...args])
    return measure({ command: 'npx', args: ['vitest', ...args], env: this.env, cwd: CHECKOUT })
  }

  remove(): void {
    rmSync(this.dir, { recursive: true, force: true })
  }
}

/** Throws unless every planned trial has a record. */
export function readRecords(runDir: string): TrialRecord[] {
  const { store, manifest } = openRun(runDir)
  return plannedKeys(manifest).map((key) => {
    const record = tryRecord(store, key)
    if (typeof record === 'object') return record
    throw new Error(record ?? `${key.taskId} on ${key.arm} #${key.trialN} has no record.`)
  })
}
