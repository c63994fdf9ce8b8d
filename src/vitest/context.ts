import type { PlannedTrial } from '../experiment/matrix.ts'

/** What the plugin, in Vitest's main process, tells the worker. All else follows from the definition and settings. */
export interface JobContext {
  file: string
  root: string
  runName: string
  job: string
  /** A live run that nobody asked for by name: its cases are skipped. */
  held: boolean
}

/** What a case tells the reporter. It arrives late or not at all, so it serves the progress line only. */
export interface TrialMeta {
  spentUsd: number | null
  /** False for a trial that was stored already, and so says nothing of the time left. */
  ran: boolean
}

declare module 'vitest' {
  interface ProvidedContext {
    trials: JobContext
  }
}

export const armTag = (name: string): string => `arm:${name}`
export const tierTag = (tier: number): string => `tier:${tier}`

export function caseName({ task, arm, trialN }: PlannedTrial): string {
  return `${task.id} on ${arm.name} #${trialN}`
}

/** Vitest 4 fails to abort some concurrent cases on `--bail`, so the reporter writes this file and the worker polls. */
export function stopFile(job: string): string {
  return `.stop-${job}`
}
