import type { Definition } from '../core/definition.ts'

/** What the plugin, in Vitest's main process, tells the worker. All else follows from the definition and settings. */
export interface JobContext extends Omit<Definition, 'experiment'> {
  runName: string
  job: string
  /** The worker reads the settings anew, and they may have been edited since Vitest started. */
  mayPay: boolean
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
