import { setTimeout as sleep } from 'node:timers/promises'
import { groups } from 'd3-array'
import type { ExpectedCall } from '../../core/expected.ts'
import type { PlannedArm } from '../../core/plan.ts'
import { SCRIPTED } from '../../core/script.ts'
import { isHarmless, seemsToRead } from '../../core/writes.ts'
import type { SharedState } from '../../store/manifest.ts'
import { excerpt } from '../../system/text/format.ts'
import { objectIn } from '../../system/text/json.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { onArms } from '../gates/on-arms.ts'
import { foreseenCalls } from '../gates/writes.ts'
import { makeCall, serverFor, withOwnClient } from '../trial/steps.ts'
import { selectedArms } from './plan.ts'
import type { Run } from './run.ts'
import { hasChanged } from './samples.ts'

const MOST_PROBES = 16

/** A clock that counts seconds has moved on by then. */
const TICK_MS = 1100

/** A call that reads, with what it gave on servers that were started as for a trial. */
interface Probe {
  call: ExpectedCall
  samples: string[]
}

/**
 * Finds out whether what one trial writes to a server is there for the next. It makes calls that read, twice before
 * the trials and again after those that wrote.
 */
class Watch {
  readonly #run: Run
  readonly #arm: PlannedArm
  readonly #name: string
  readonly #listed: NonNullable<Surface[string]['listed']>
  readonly #probes = new Map<string, Probe>()
  readonly #used = new Set<string>()
  #writes = 0
  /** The user has accepted its writes, or it is one process for the whole run. */
  #mayShare = true
  found: SharedState | undefined

  constructor(run: Run, arm: PlannedArm, name: string, surface: Surface) {
    this.#run = run
    this.#arm = { ...arm, servers: Object.fromEntries(Object.entries(arm.servers).filter(([key]) => key === name)) }
    this.#name = name
    this.#listed = surface[name]?.listed ?? []
  }

  /** What the trials changed is the user's, and they did not agree to that. */
  get isHarm(): boolean {
    return this.found !== undefined && !this.#mayShare
  }

  /** `isOpen` says that a model or a script in code may call any tool. */
  async begin(foreseen: ExpectedCall[], isOpen: boolean): Promise<void> {
    const callable = isOpen ? this.#listed.map(({ name }) => ({ tool: name })) : foreseen
    if (callable.every((call) => this.#reads(call))) return
    // What a service or a sandbox holds is there for all trials by design.
    const { services = {}, sandboxes = [] } = this.#run.experiment
    const unasked = this.#listed.filter(
      (tool) =>
        Object.keys(services).length + sandboxes.length === 0 &&
        isHarmless(tool, this.#name) &&
        !(objectIn(tool.inputSchema).required as unknown[] | undefined)?.length,
    )
    await this.#learn([...foreseen, ...unasked.map(({ name }) => ({ tool: name }))])
  }

  /** `calls` are those that a trial made to this server. */
  async notice(calls: ExpectedCall[]): Promise<void> {
    for (const { tool } of calls) this.#used.add(tool)
    if (calls.every((call) => this.#reads(call)) || ++this.#writes > 1) return
    await Promise.all([this.#mayShare || this.#check(), this.#learn(calls)])
  }

  async end(): Promise<void> {
    if (this.#writes > 0) await this.#check()
  }

  #reads({ tool }: ExpectedCall): boolean {
    return seemsToRead(this.#listed.find(({ name }) => name === tool) ?? { name: tool })
  }

  async #learn(calls: ExpectedCall[]): Promise<void> {
    const fresh = groups(
      calls.filter((call) => this.#reads(call)),
      ({ tool, input = {} }) => JSON.stringify([tool, input]),
    )
      .flatMap(([key, [call]]) => (call && !this.#probes.has(key) ? { key, call } : []))
      .slice(0, MOST_PROBES)
    const probes = await this.#sample(
      fresh.map(({ call }) => call),
      [0, 0],
    )
    for (const [index, probe] of probes.entries()) this.#probes.set(fresh[index]?.key ?? '', probe)
  }

  async #check(): Promise<void> {
    // What no trial reads cannot change a grade.
    let suspects = [...this.#probes.values()].filter(({ call }) => !this.#mayShare || this.#used.has(call.tool))
    let later: Probe[] = []
    for (const delays of [[0], [0, TICK_MS, 2 * TICK_MS]]) {
      if (this.found) return
      const now = await this.#sample(
        suspects.map(({ call }) => call),
        delays,
      )
      const isChanged = now.map(({ samples }, index) =>
        hasChanged(suspects[index]?.samples ?? [], samples, this.#run.experiment.masks),
      )
      suspects = suspects.filter((_, index) => isChanged[index])
      later = now.filter((_, index) => isChanged[index])
    }
    const [[first], [again]] = [suspects, later]
    if (!first || !again) return
    const show = ({ samples: [text = ''] }: Probe): string => excerpt(this.#run.secrets.redactor.text(text), 200)
    this.found ??= {
      arm: this.#arm.name,
      server: this.#name,
      tool: first.call.tool,
      before: show(first),
      after: show(again),
    }
  }

  /** One session for each delay. None at all if any fails: a server that is down is for the trials to report. */
  async #sample(calls: ExpectedCall[], delays: number[]): Promise<Probe[]> {
    if (calls.length === 0 || this.#run.signal.aborted) return []
    const sessions = await Promise.all(
      delays.map(async (delay) => {
        await sleep(delay)
        const { results } = await onArms(this.#run, [this.#arm], async ({ arm, workspace, servers: [server] }) => {
          if (!server) return undefined
          this.#mayShare = server.mayShare
          return withOwnClient(this.#run, server, arm, workspace, async (client) => {
            const texts: string[] = []
            for (const call of calls)
              texts.push((await makeCall(client, call)).result.text.replaceAll(workspace.root, ''))
            return texts
          })
        })
        return results[this.#arm.name]
      }),
    )
    if (sessions.includes(undefined)) return []
    return calls.map((call, index) => ({ call, samples: sessions.map((texts) => texts?.[index] ?? '') }))
  }
}

/** Watches every server of a job. Arms that start the same stdio server share a watch. */
export class SharedStateWatch {
  readonly #watches = new Map<string, Watch>()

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

  /** Why no further trial may start; null while one may. */
  get refusal(): string | null {
    return [...this.#watches.values()].some(({ isHarm }) => isHarm)
      ? 'What a trial wrote outlived it, so the server keeps something outside of the trial. The report says what to add.'
      : null
  }

  async notice(arm: string, calls: ExpectedCall[]): Promise<void> {
    await Promise.all(
      groups(calls, ({ server }) => server).map(([name, own]) => this.#watches.get(`${arm} ${name}`)?.notice(own)),
    )
  }

  async end(): Promise<void> {
    await Promise.all([...new Set(this.#watches.values())].map((watch) => watch.end()))
  }
}
