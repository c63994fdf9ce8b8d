import { readFileSync } from 'node:fs'
import { sum } from 'd3-array'

const POLL_MS = 40

/** Null where there is no /proc. */
export interface Memory {
  /** The highest sum of the peak resident sizes of the processes that were alive together. */
  peakMb: number | null
  /** The peak resident size of Vitest's worker. */
  workerMb: number | null
}

/**
 * Watches a process and its descendants until the returned function is called. `getrusage` would not do: a child's
 * figure starts at its parent's size, and Vitest kills its worker before that could tell its own.
 */
export function watchMemory(root: number | undefined): () => Memory {
  const memory: Memory = { peakMb: null, workerMb: null }
  let before: string[] = []
  const timer = setInterval(() => {
    const now = familyOf(String(root))
    // Between fork and exec a child shows its parent's size, so it counts from its second sighting.
    const settled = now.filter((pid) => before.includes(pid))
    before = now
    const total = sum(settled, peakOf)
    if (total > (memory.peakMb ?? 0)) memory.peakMb = total
    const worker = settled.find((pid) => read(pid, 'cmdline').includes('workers/forks'))
    if (worker) memory.workerMb = Math.max(memory.workerMb ?? 0, peakOf(worker))
  }, POLL_MS)
  return () => {
    clearInterval(timer)
    return memory
  }
}

function familyOf(pid: string): string[] {
  return [pid, ...(read(pid, `task/${pid}/children`).match(/\d+/g) ?? []).flatMap(familyOf)]
}

function peakOf(pid: string): number {
  return Number(/VmHWM:\s*(\d+)/.exec(read(pid, 'status'))?.[1] ?? 0) / 1024
}

function read(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8')
  } catch {
    return ''
  }
}
