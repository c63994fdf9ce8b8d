import { readFileSync } from 'node:fs'
import { sum } from 'd3-array'

const POLL_MS = 40

/**
 * Watches a process and its descendants until the returned function is called. That gives the highest sum of the peak
 * resident sizes of those that were alive together, in MB, or null where there is no /proc. `getrusage` would not do: a
 * child's figure starts at its parent's size, and Vitest kills its worker before that could tell its own.
 */
export function watchMemory(root: number | undefined): () => number | null {
  let peakMb = 0
  let before: string[] = []
  const timer = setInterval(() => {
    const now = familyOf(String(root))
    // Between fork and exec a child shows its parent's size, so it counts from its second sighting.
    const settled = now.filter((pid) => before.includes(pid))
    before = now
    peakMb = Math.max(peakMb, sum(settled, peakOf))
  }, POLL_MS)
  return () => {
    clearInterval(timer)
    return peakMb || null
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
