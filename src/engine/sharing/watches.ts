import { groups } from 'd3-array'
import { SCRIPTED } from '../../core/script.ts'
import type { SharedState } from '../../store/manifest.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { foreseenCalls } from '../gates/writes.ts'
import { selectedArms } from '../run/plan.ts'
import type { Run } from '../run/run.ts'
import { serverFor } from '../trial/steps.ts'
import type { Footprint } from './footprint.ts'

import { Watch } from './watch.ts'

/** Watches every server of a job. Arms that start the same stdio server share a watch. */
export class SharedStateWatch {
  readonly #watches = new Map<string, Watch>()
  readonly #checks = new Set<Promise<unknown>>()
  #trials = 0

  static async begin(run: Run, surfaces: Record<string, Surface>): Promise<SharedStateWatch> {
    const all = new SharedStateWatch()
    const places = selectedArms(run).flatMap((arm) =>
      Object.entries(arm.servers).map(([name, server]) => ({ arm, name, server, surface: surfaces[arm.name] ?? {} })),
    )
    const begun = groups(places, (place) => (place.server.transport === 'stdio' ? place.server : place)).map(
      async ([, same]) => {
        const [first] = same
        if (!first) return
        const watch = new Watch(run, first.arm, first.name, first.surface)
        for (const { arm, name } of same) all.#watches.set(`${arm.name} ${name}`, watch)
        const foreseen = same.flatMap(({ arm, name, surface }) =>
          foreseenCalls(run, arm.name).filter((call) => serverFor(call, surface) === name),
        )
        const isOpen = run.trials.some(({ arm, task }) => arm.model !== SCRIPTED || !task.calls?.length)
        await watch.begin(foreseen, isOpen)
      },
    )
    await Promise.all(begun)
    return all
  }

  get found(): SharedState[] {
    return [...new Set(this.#watches.values())].flatMap(({ found }) => found ?? [])
  }

  get isUnproven(): boolean {
    return [...this.#watches.values()].some(({ isUnproven }) => isUnproven)
  }

  /** Why no further trial may start; null while one may. */
  get refusal(): string | null {
    return [...this.#watches.values()].some(({ isHarm }) => isHarm)
      ? 'What a trial wrote outlived it, so your real data may have changed. The report says what to add.'
      : null
  }

  /** Ends when the trials that have ended are checked. No other should start before. */
  async settled(): Promise<void> {
    await Promise.all(this.#checks)
  }

  async notice(arm: string, footprint: Footprint): Promise<void> {
    this.#trials++
    const check = Promise.all(
      groups(footprint.calls, ({ server }) => server).map(([name, calls]) =>
        this.#watches.get(`${arm} ${name}`)?.notice({ ...footprint, calls }),
      ),
    )
    this.#checks.add(check)
    await check.finally(() => this.#checks.delete(check))
  }

  async end(): Promise<void> {
    await Promise.all([...new Set(this.#watches.values())].map((watch) => watch.end(this.#trials === 1)))
  }
}
