import { statSync } from 'node:fs'
import { relative } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { groups } from 'd3-array'
import type { ExpectedCall } from '../../core/expected.ts'
import type { PlannedArm } from '../../core/plan.ts'
import { isHarmless, seemsToRead } from '../../core/writes.ts'
import type { SharedState } from '../../store/manifest.ts'
import { excerpt } from '../../system/text/format.ts'
import { objectIn } from '../../system/text/json.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { onArms } from '../gates/on-arms.ts'
import type { Run } from '../run/run.ts'
import { makeCall, withOwnClient } from '../trial/steps.ts'
import type { Footprint } from './footprint.ts'
import { countWords, hasChanged } from './samples.ts'

const MOST_PROBES = 16

/** A clock that counts seconds has moved on by then. */
const TICK_MS = 1100

/** A call that reads, with what it gave on servers that were started as for a trial. */
interface Probe {
  call: ExpectedCall
  samples: string[]
}

const stampOf = (path: string): string =>
  [path, `${path}-wal`]
    .map((one) => statSync(one, { throwIfNoEntry: false }))
    .map((stats) => (stats?.size ? `${stats.size} ${stats.mtimeMs}` : ''))
    .join()

/**
 * Finds out whether what one trial writes to a server is there for the next. It makes calls that read, twice before
 * the trials and again after those that wrote, and it watches the real files that the server's settings name.
 */
export class Watch {
  readonly #run: Run
  readonly #arm: PlannedArm
  readonly #name: string
  readonly #surface: Surface[string]
  readonly #probes = new Map<string, Probe>()
  readonly #used = new Set<string>()
  /** By task and call: how many words its results had. A fresh id does not change that. */
  readonly #lengths = new Map<string, Set<number>>()
  #stamps = new Map<string, string>()
  #writingTrials = 0
  #isContained = false
  /** How many more trials must end without a write before none is expected. */
  #doubts = 0
  found: SharedState | undefined

  constructor(run: Run, arm: PlannedArm, name: string, surface: Surface) {
    this.#run = run
    this.#arm = { ...arm, servers: Object.fromEntries(Object.entries(arm.servers).filter(([key]) => key === name)) }
    this.#name = name
    this.#surface = surface[name] ?? { allowed: [], denied: [] }
  }

  /** The user has accepted its writes, or it is one process for the whole run. */
  get #mayShare(): boolean {
    return this.#surface.server?.mayShare ?? true
  }

  /** What the trials changed is the user's, and they did not agree to that. */
  get isHarm(): boolean {
    return this.found !== undefined && !this.#mayShare
  }

  /** Whether a write is expected, and none has yet been seen to stay in its trial. */
  get isUnproven(): boolean {
    return this.#doubts > 0 && !this.#mayShare
  }

  /** `isOpen` says that a model or a script in code may call any tool. */
  async begin(foreseen: ExpectedCall[], isOpen: boolean): Promise<void> {
    const { allowed, listed = [], server } = this.#surface
    if ([...foreseen, ...(isOpen ? allowed.map((tool) => ({ tool })) : [])].every((call) => this.#reads(call))) return
    this.#doubts = foreseen.every((call) => this.#reads(call)) ? 2 : Number.POSITIVE_INFINITY
    // What a service or a sandbox holds is there for all trials by design.
    const { services = {}, sandboxes = [] } = this.#run.experiment
    const unasked = listed.filter(
      (tool) =>
        Object.keys(services).length + sandboxes.length === 0 &&
        allowed.includes(tool.name) &&
        isHarmless(tool, this.#name) &&
        // On a real server a name is not enough: get_next_job may take one from a queue.
        (!server?.guarded || objectIn(tool.annotations).readOnlyHint === true) &&
        !(objectIn(tool.inputSchema).required as unknown[] | undefined)?.length,
    )
    await this.#learn([...foreseen, ...unasked.map(({ name }) => ({ tool: name }))])
    this.#stamps = new Map(server?.uncopied.map((path) => [path, stampOf(path)]))
  }

  /** The footprint has only the calls to this server. */
  async notice({ task, calls, changedItsCopy }: Footprint): Promise<void> {
    for (const [index, { tool, input, text }] of calls.entries()) {
      this.#used.add(tool)
      const key = JSON.stringify([task, index, tool, input])
      if (text !== undefined) this.#lengths.set(key, (this.#lengths.get(key) ?? new Set()).add(countWords(text)))
    }
    // No trial starts until this has been checked.
    this.#doubts = calls.every((call) => this.#reads(call)) ? this.#doubts - 1 : 0
    if (calls.every((call) => this.#reads(call))) return
    this.#isContained ||= changedItsCopy
    const [file] = [...this.#stamps].find(([path, stamp]) => stampOf(path) !== stamp) ?? []
    if (file) this.found ??= { arm: this.#arm.name, server: this.#name, file: relative(this.#run.dir, file) }
    if (++this.#writingTrials === 1 && !this.found)
      await Promise.all([this.#mayShare || this.#check(), this.#learn(calls)])
  }

  /** `isAlone` says that no other trial ran, which could have seen what this one wrote. */
  async end(isAlone: boolean): Promise<void> {
    if (this.#writingTrials > 0 && !(isAlone && this.#mayShare)) await this.#check()
  }

  #reads({ tool }: ExpectedCall): boolean {
    return seemsToRead(this.#surface.listed?.find(({ name }) => name === tool) ?? { name: tool })
  }

  async #learn(calls: ExpectedCall[]): Promise<void> {
    const fresh = groups(
      calls.filter((call) => this.#reads(call) && this.#surface.listed?.some(({ name }) => name === call.tool)),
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
    // A tool that no trial calls counts only if the writes show in other results, or went nobody knows where.
    const drifts = [...this.#lengths.values()].some(({ size }) => size > 1)
    const countsAll = drifts || !(this.#mayShare || this.#isContained)
    let suspects = [...this.#probes.values()].filter(({ call }) => countsAll || this.#used.has(call.tool))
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
