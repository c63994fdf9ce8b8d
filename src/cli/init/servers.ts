import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Plan } from '../../core/plan.ts'
import type { Server } from '../../core/server.ts'
import { planArms } from '../../engine/run/matrix.ts'
import { fromConfig } from '../../load/config/from-config.ts'
import { readEnvironment } from '../../load/dotenv.ts'
import { readSettings } from '../../load/settings.ts'
import { UsageError } from '../../system/errors.ts'
import { EXPERIMENT_FILE } from './templates.ts'

/** A server of the user's config. */
export interface Chosen {
  /** Its name in the config. */
  name: string
  /** Its name in the experiment. */
  id: string
  /** Or why its entry cannot be read. */
  server: Server | UsageError
}

/** Short, since a client puts it into each tool's name, and drops a tool whose name is too long. */
export function toId(name: string): string {
  const id = name.replace(/[^\w-]+|__+/g, '-').slice(0, 30)
  return id.replace(/^[_-]+|[_-]+$/g, '') || 'server'
}

export function readServers(file: string, names: string[]): Chosen[] {
  const taken = new Set(['baseline'])
  return names.map((name) => {
    let id = toId(name)
    for (let suffix = 2; taken.has(id.toLowerCase()); suffix++) id = `${toId(name)}-${suffix}`
    taken.add(id.toLowerCase())
    try {
      return { name, id, server: fromConfig(pathToFileURL(file), name, { startIn: 'client' }) }
    } catch (error) {
      if (error instanceof UsageError) return { name, id, server: error }
      throw error
    }
  })
}

/** Enough of a plan to start the servers as a run would. Each has an arm of its own, so that it fails alone. */
export function planWithoutTrials(chosen: Chosen[], root: string): Plan {
  const arms = chosen.map(({ id, server }) => [id, server instanceof UsageError ? {} : { server }])
  const experiment = { name: 'example', arms: Object.fromEntries(arms), tasks: [] }
  const settings = readSettings(experiment, {}, 'init')
  const place = { file: resolve(root, EXPERIMENT_FILE), source: EXPERIMENT_FILE, packaged: false, root, runDir: root }
  return {
    ...place,
    experiment,
    env: readEnvironment(root),
    settings,
    arms: planArms(experiment, settings),
    trials: [],
  }
}
