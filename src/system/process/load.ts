import { cpus } from 'node:os'
import { monotonicNow } from './clock.ts'

/** How crowded the machine was while one agent worked. */
export interface Load {
  /** The mean number of agents at work, itself included. */
  trialsAtOnce: number
  /** The share of all cores' time that was in use, by any process. */
  cpuBusy: number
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

function readCores(): { busy: number; total: number } {
  let [busy, total] = [0, 0]
  for (const { user, nice, sys, irq, idle } of cpus().map(({ times }) => times)) {
    busy += user + nice + sys + irq
    total += user + nice + sys + irq + idle
  }
  return { busy, total }
}
