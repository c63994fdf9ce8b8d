import type { Plan } from '../core/plan.ts'
import type { Origin } from '../core/resolved.ts'
import type { Packed } from '../load/pack.ts'

/** What the plugin, in Vitest's main process, tells the worker. All else follows from the definition and settings. */
export interface JobContext extends Pick<Plan, 'request' | 'startedBy' | 'runDir'> {
  origin: Origin
  /** The experiment, where a program has changed what its file gives. */
  packed: Packed | null
  job: string
  /** The user started Vitest for a live run of this very experiment. Its file may have been edited since. */
  isAskedFor: boolean
  /** The lines that earlier steps of the same command have printed, which this one leaves out. */
  said: string[]
}

/** What a case tells the reporter. It arrives late or not at all, so it serves the progress line only. */
export interface TrialMeta {
  spentUsd: number | null
  /** Some trial's cost is unknown, so the sum leaves it out. */
  isUnpriced: boolean
  /** False for a trial that was stored already, and so says nothing of the time left. */
  ran: boolean
}

declare module 'vitest' {
  interface TaskMeta {
    /** On the experiment's file: the lines that its job has printed. */
    said?: string[]
  }
  interface ProvidedContext {
    trials: JobContext
    /** The run folder that the viewer shows, and the file that stands for its cases. */
    trialsReplay: { dir: string; file: string }
  }
}

export const armTag = (name: string): string => `arm:${name}`
export const tierTag = (tier: number): string => `tier:${tier}`

/** Vitest 4 fails to abort some concurrent cases on `--bail`, so the reporter writes this file and the worker polls. */
export function stopFile(job: string): string {
  return `.stop-${job}`
}
