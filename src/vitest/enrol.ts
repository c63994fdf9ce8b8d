import type { TestProject, Vitest } from 'vitest/node'
import { TrialsReporter } from './reporter.ts'
import type { Order, WatchedJob } from './watched-job.ts'

const reporters = new WeakMap<object, TrialsReporter>()

/** Holds the config that the user started Vitest with. A saved config or .env restarts it, and reloads this module. */
const FIRST_CONFIG = Symbol.for('vitest-trials.first-config')

function isRestart({ config }: Vitest): boolean {
  if (!config.watch) return false
  if (!Reflect.has(globalThis, FIRST_CONFIG)) Reflect.set(globalThis, FIRST_CONFIG, config)
  return Reflect.get(globalThis, FIRST_CONFIG) !== config
}

/** Adds an experiment to this Vitest's reporter, and that reporter beside the user's own. */
export function enrol(vitest: Vitest, project: TestProject, order: Order): WatchedJob {
  let reporter = reporters.get(vitest.config)
  if (!reporter) {
    reporter = new TrialsReporter(vitest)
    reporters.set(vitest.config, reporter)
    vitest.config.reporters.push(reporter)
    // Vitest 5 lists tests by reading their source, and our cases exist only once it has run.
    const collect = vitest.collect.bind(vitest)
    vitest.collect = (filters, options) => collect(filters, { ...options, staticParse: false })
  }
  return reporter.add(project, order)
}

/** Whether the user named this project when they started Vitest. */
export function isNamed(vitest: Vitest, project: TestProject): boolean {
  return !isRestart(vitest) && vitest.config.project.includes(project.name)
}
