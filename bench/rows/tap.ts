import { fork } from 'node:child_process'
import { once } from 'node:events'
import { median } from 'd3-array'
import type { Endpoint } from '../../src/core/endpoint.ts'
import { withRun } from '../../src/engine/run/launch.ts'
import { makePlan } from '../../src/engine/run/plan.ts'
import { loadDefinition } from '../../src/load/load.ts'
import { Store } from '../../src/store/store.ts'
import { Cleanups } from '../../src/system/process/cleanups.ts'
import { createWorkspace } from '../../src/system/process/workspace.ts'
import type { WireEntry } from '../../src/tools/mcp/wire.ts'
import { type Finding, type Row, signedMs } from '../finding.ts'

const ROUNDS = 41

interface Timing {
  startMs: number
  callMs: number
}

type Sides = Record<'direct' | 'tapped', Timing[]>

/** The same client on the same server, by turns directly and through the tap, whose log is redacted and stored. */
export const tap: Row = async (project) => {
  const plan = makePlan(await loadDefinition('tap.ts', project.dir), project.env, { run: 'tap' })
  const client = fork(project.path('client.js'), { env: project.env })
  const died = once(client, 'exit').then(() => Promise.reject(new Error('The client failed.')))
  died.catch(() => {})
  const time = async (endpoint: Endpoint): Promise<Timing> => {
    client.send(endpoint)
    return (await Promise.race([once(client, 'message'), died]))[0]
  }
  const sides = await withRun(plan, async (run) => {
    const log = new Store(project.path('out'), run.secrets.redactor).openLog('wire.jsonl')
    const faults: string[] = []
    const timings: Record<string, Sides> = {}
    for (const arm of run.arms) {
      const cleanups = new Cleanups(60)
      const workspace = createWorkspace(run.guard, run.env, cleanups)
      const [server] = await run.servers.open(arm, { workspace, cleanups, trial: null, additions: {} })
      if (!server) throw new Error(`${arm.name} has no server.`)
      const own: Sides = { direct: [], tapped: [] }
      for (let round = 0; round < ROUNDS; round++) {
        own.direct.push(await time(server.endpoint))
        const onEntries = (entries: WireEntry[]): void => void entries.map(log.append)
        const tapped = await run.tap.open({
          server,
          hooks: undefined,
          onEntries,
          onFault: (fault) => faults.push(fault),
        })
        own.tapped.push(await time(tapped.endpoint).finally(tapped.close))
      }
      timings[arm.name] = own
      await cleanups.run()
    }
    log.close()
    if (faults[0]) throw new Error(faults[0])
    return timings
  }).finally(() => client.kill())

  const added = (work: string, arm: string, part: keyof Timing, atMost: number): Finding & { ms: number } => {
    const { direct = [], tapped = [] } = sides[arm] ?? {}
    const middle = (values: number[]): number => median(values) ?? Number.NaN
    const ms = middle(tapped.map((timing, round) => timing[part] - (direct[round]?.[part] ?? Number.NaN)))
    const show = (timings: Timing[]): string => `${middle(timings.map((timing) => timing[part])).toFixed(2)} ms`
    return {
      work,
      ours: show(tapped),
      against: show(direct),
      result: signedMs(ms),
      target: `≤ ${atMost} ms`,
      met: ms <= atMost,
      ms,
    }
  }
  const [stdio, http] = [
    added('A call on stdio', 'stdio', 'callMs', 1.5),
    added('A call on HTTP', 'http', 'callMs', 1.5),
  ]
  const gap = http.ms - stdio.ms
  return [
    stdio,
    http,
    {
      work: 'What it adds on HTTP, less that on stdio',
      ours: '',
      against: '',
      result: `${gap.toFixed(2)} ms`,
      target: '± 0.5 ms',
      met: Math.abs(gap) <= 0.5,
    },
    added('Start-up on stdio', 'stdio', 'startMs', 10),
    added('Start-up on HTTP', 'http', 'startMs', 10),
  ]
}
