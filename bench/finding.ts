import type { Cost } from './measure.ts'
import type { Project } from './project.ts'

/** One line of the benchmark's table. */
export interface Finding {
  work: string
  ours: string
  against: string
  result: string
  target: string
  /** Null when there is no target, or a side could not be measured. */
  met: boolean | null
}

/** Throws when a side did not do its work, so that a failure is never timed as a success. */
export type Row = (project: Project) => Promise<Finding[]>

export const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`
export const megabytes = (mb: number | null): string => (mb === null ? 'needs Linux' : `${Math.round(mb)} MB`)
export const signedMs = (ms: number): string => `${ms < 0 ? '' : '+'}${ms.toFixed(1)} ms`

export function timeRatio(work: string, ours: Cost, against: Cost, atMost: number | null): Finding {
  const ratio = ours.ms / against.ms
  return {
    work,
    ours: seconds(ours.ms),
    against: seconds(against.ms),
    result: `${ratio.toFixed(2)}×`,
    target: atMost === null ? '' : `≤ ${atMost}×`,
    met: atMost === null ? null : ratio <= atMost,
  }
}

/** A time that explains another, and has no target. */
export function timeAlone(work: string, ms: number): Finding {
  return { work, ours: seconds(ms), against: '', result: '', target: '', met: null }
}

export function memoryLimit(work: string, { peakMb }: Cost, underMb: number | null): Finding {
  return {
    work,
    ours: megabytes(peakMb),
    against: '',
    result: '',
    target: underMb === null ? '' : `< ${underMb} MB`,
    met: peakMb === null || underMb === null ? null : peakMb < underMb,
  }
}
