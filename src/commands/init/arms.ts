import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { readEnvironment } from '../../config/dotenv.ts'
import { fromConfig } from '../../config/from-config.ts'
import { chooseServers } from '../../config/mcp-config.ts'
import { readSettings } from '../../config/settings.ts'
import { planArms } from '../../run/matrix.ts'
import type { Plan } from '../../run/plan.ts'
import { EXPERIMENT_FILE, type StarterArm } from './templates.ts'

export const LEAVE_OUT = 'To leave a server out, name the others with --server.'

export function toId(name: string): string {
  const id = name.replace(/[^\w-]+/g, '-').slice(0, 60)
  return id.replace(/^[_-]+|[_-]+$/g, '') || 'server'
}

/** An arm for each wanted server of an MCP config; by default, for each that is not disabled. */
export function armsIn(file: string, wanted: string[] | undefined): StarterArm[] {
  const servers = chooseServers(file, wanted)
  const taken = new Set(['baseline'])
  return [...new Set(servers)].map((server) => {
    let arm = toId(server)
    for (let suffix = 2; taken.has(arm.toLowerCase()); suffix++) arm = `${toId(server)}-${suffix}`
    taken.add(arm.toLowerCase())
    return { arm, server }
  })
}

/** Enough of a plan to start the arms' servers as a run would. */
export function planWithoutTrials(file: string, arms: StarterArm[], root: string): Plan {
  const experiment = {
    name: 'example',
    arms: Object.fromEntries(arms.map(({ arm, server }) => [arm, { server: fromConfig(pathToFileURL(file), server) }])),
    tasks: [],
  }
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
