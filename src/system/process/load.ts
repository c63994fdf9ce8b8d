import { availableParallelism, cpus, totalmem } from 'node:os'
import { monotonicNow } from './clock.ts'

/** How crowded the machine was while one agent worked. */
export interface Load {
  /** The mean number of agents at work, itself included. */
  trialsAtOnce: number
  /** The share of all cores' time that was in use, by any process. */
  cpuBusy: number
  /** Its model answered more slowly for having other trials' requests. */
  queued?: boolean
}

/** The system counts in steps of 10 ms, and asking it takes about as long as all else that a quick trial does. */
const FRESH_MS = 50

/** Measures the load over spans that may overlap. */
export class LoadMeter {
  #atWork = 0
  /** The sum over time of `#atWork`, in milliseconds. */
  #worked = 0
  #at = monotonicNow()
  #cores = { at: Number.NEGATIVE_INFINITY, busy: 0, total: 0 }

  /** Begins a span. The returned function ends it, and gives null for one too short for the system to count. */
  begin(): () => Load | null {
    const first = this.#read(1)
    return () => {
      const last = this.#read(-1)
      const share = (part: number, whole: number): number => Number((part / whole).toFixed(2))
      if (last.total <= first.total) return null
      return {
        trialsAtOnce: share(last.worked - first.worked, last.at - first.at),
        cpuBusy: share(last.busy - first.busy, last.total - first.total),
      }
    }
  }

  #read(change: number): Record<'at' | 'worked' | 'busy' | 'total', number> {
    const at = monotonicNow()
    this.#worked += this.#atWork * (at - this.#at)
    this.#at = at
    this.#atWork += change
    if (at - this.#cores.at > FRESH_MS) this.#cores = { at, ...readCores() }
    return { ...this.#cores, at, worked: this.#worked }
  }
}

const RECENT_MS = 1000

/** Gives a function that says whether one more trial could start, and leave the cores' use under `mostBusy`. */
export function watchCores(mostBusy: number): (starting: number) => boolean {
  const cores = availableParallelism()
  let readings = [{ at: monotonicNow(), ...readCores() }]
  return (starting) => {
    // A start takes a whole core.
    if (starting >= Math.round(mostBusy * cores)) return false
    const now = { at: monotonicNow(), ...readCores() }
    const first = readings.findLast(({ at }) => now.at - at >= RECENT_MS) ?? readings[0] ?? now
    readings = [...readings.filter(({ at }) => at >= first.at), now]
    return now.busy - first.busy <= mostBusy * (now.total - first.total)
  }
}

/** About what an agent and its servers take. */
const TRIAL_BYTES = 512 * 2 ** 20

/** Whether one more trial would leave as much again. Only Linux counts as free what it could take from its caches. */
export function hasMemoryBeside(running: number): boolean {
  const free = process.platform === 'linux' ? process.availableMemory() : totalmem() / 2 - running * TRIAL_BYTES
  return free >= 2 * TRIAL_BYTES
}

function readCores(): { busy: number; total: number } {
  let [busy, total] = [0, 0]
  for (const { user, nice, sys, irq, idle } of cpus().map(({ times }) => times)) {
    busy += user + nice + sys + irq
    total += user + nice + sys + irq + idle
  }
  return { busy, total }
}
