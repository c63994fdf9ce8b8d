import { delimiter, join } from 'node:path'
import type { RunContext } from '../definition/service.ts'
import { Servers } from '../mcp/servers.ts'
import type { Cleanups } from '../process/cleanups.ts'
import { Guard } from '../process/guard.ts'
import type { Plan } from '../run/plan.ts'
import { type Note, startServices } from '../run/services.ts'
import type { Secrets } from '../secrets/secrets.ts'
import { Ledger } from '../store/ledger.ts'

/** What is running for as long as the run is, and that gates and trials share. */
export interface Rig {
  plan: Plan
  guard: Guard
  secrets: Secrets
  context: RunContext
  notes: Note[]
  servers: Servers
  ledger: Ledger
}

export async function startRig(given: Plan, secrets: Secrets, cleanups: Cleanups): Promise<Rig> {
  // Servers start outside the project, and should find its installed commands however Vitest was started.
  const PATH = [join(given.root, 'node_modules/.bin'), given.env.PATH].filter(Boolean).join(delimiter)
  const plan = { ...given, env: { ...given.env, PATH, ...secrets.canaries } }
  Object.assign(process.env, secrets.canaries)
  cleanups.add(() => {
    for (const name of Object.keys(secrets.canaries)) delete process.env[name]
  })
  const guard = await Guard.start()
  cleanups.add(() => guard.close())
  const ledger = new Ledger(plan)
  const { context, notes } = await startServices(plan, guard, secrets, cleanups)
  return {
    plan,
    guard,
    secrets,
    context,
    notes,
    servers: new Servers(plan, guard, { ...context, env: plan.env, addSecret: secrets.add }, cleanups),
    ledger,
  }
}
