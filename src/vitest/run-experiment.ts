import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { groups } from 'd3-array'
import type { Plugin } from 'vite'
import { type Reporter, startVitest, type TestModule } from 'vitest/node'
import type { Definition } from '../core/resolved.ts'
import type { RunRequest } from '../core/settings.ts'
import { pack } from '../load/pack.ts'
import { resolveExperiment } from '../load/resolve.ts'
import { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import { plural } from '../system/text/format.ts'
import { enrol } from './enrol.ts'
import { casesOf, configureProject } from './project.ts'
import type { Order, WatchedJob } from './watched-job.ts'
import { hasStarted } from './watched-job.ts'

export interface Finished {
  /** The run folder. */
  dir: string
  /** Every case was green, every selected trial ran, and the expectations hold. */
  passed: boolean
}

/**
 * Runs an experiment through Vitest, with no config. `experiment` may be the one that `loaded` has, or one that a program
 * has made of its parts and of plain data. Throws when no trial could start. With `partOf`, the run shows only its progress,
 * on standard error.
 */
export async function runExperiment(
  loaded: Definition,
  request: RunRequest,
  experiment = loaded.experiment,
  partOf?: Order['partOf'],
): Promise<Finished> {
  const { root, file } = loaded
  const packed = experiment === loaded.experiment ? null : pack(experiment, loaded.experiment)
  const definition = packed ? resolveExperiment({ ...loaded, value: experiment }) : loaded
  const cases = new RedCases(!partOf)
  let job: WatchedJob | undefined
  const plugin: Plugin = {
    name: 'vitest-trials',
    ...casesOf(() => file),
    configureVitest({ vitest, project }) {
      job = enrol(vitest, project, { definition, request, packed, startedBy: 'run', isAskedFor: true, partOf })
      if (request.out === undefined) ignoreRuns(dirname(job.plan.runDir))
    },
  }
  const { exitCode } = process
  process.exitCode = undefined
  const reporters = [cases, ...(process.env.GITHUB_ACTIONS === 'true' && !partOf ? (['github-actions'] as const) : [])]
  await startVitest(
    'test',
    [],
    { ...configureProject(experiment.name, file), config: false, root, watch: false, cache: false, reporters },
    // The folder may be another tool's project, whose settings are none of ours.
    { plugins: [plugin], envDir: false, publicDir: false, css: { postcss: {} }, logLevel: 'silent' },
    partOf && { stdout: process.stderr },
  )
  partOf?.said.push(...cases.said)
  const passed = !process.exitCode
  process.exitCode = exitCode
  if (job && hasStarted(job)) {
    for (const { message } of cases.faults) console.error(`\n${message}`)
    return { dir: job.store.dir, passed }
  }
  const [refusal] = cases.faults
  if (refusal?.name !== 'GateError') throw new UsageError(refusal?.message ?? 'Vitest ran no trial.')
  // The gates run in the worker, and this process has no other use for their code.
  const { GateError } = await import('../engine/gates/run-gates.ts')
  throw new GateError(refusal.message, [])
}

/** Keeps a folder of runs out of git. One that is there already may be the user's own. */
export function ignoreRuns(dir: string): void {
  if (!existsSync(dir)) new Store(dir).write('.gitignore', '*\n')
}

/** The rest are in the report. */
const MOST_SHOWN = 3

/** Takes the place of Vitest's own reporter, whose frames of code and counts of files mean nothing here. */
class RedCases implements Reporter {
  /** What went wrong outside the cases. */
  faults: { name?: string; message: string }[] = []
  said: string[] = []
  readonly #isShown: boolean

  constructor(isShown: boolean) {
    this.#isShown = isShown
  }

  onTestRunEnd(modules: readonly TestModule[], errors: readonly { message: string }[]): void {
    this.faults = [...modules.flatMap((module) => module.errors()), ...errors]
    this.said = modules.flatMap((module) => module.meta().said ?? [])
    if (!this.#isShown) return
    const all = modules.flatMap(({ children }) => [...children.allTests()])
    const red = all.filter((one) => one.result().state === 'failed')
    // One of each task and arm says more than several of one.
    const shown = groups(red, ({ name }) => name.replace(/ #\d+$/, ''))
      .flatMap(([, [first]]) => first ?? [])
      .slice(0, MOST_SHOWN)
    for (const one of shown) {
      const messages = one.result().errors?.map(({ message }) => message) ?? []
      console.log(`\n✗ ${one.name}\n${messages.join('\n').replace(/^/gm, '  ')}`)
    }
    if (red.length > shown.length)
      console.log(
        `\n${plural(red.length - shown.length, 'more trial is', 'more trials are')} red. The report has them all.`,
      )
  }
}
