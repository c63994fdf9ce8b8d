import type { Exit } from './exit.ts'

export interface Command {
  command: string
  args: string[]
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>
  cwd: string
}

export type GuardRequest =
  | ({ type: 'spawn'; id: number } & Command)
  | ({ type: 'defer'; id: number } & Command)
  | { type: 'write'; id: number; text: string; end: boolean }
  | { type: 'stop'; id: number }

/** `at` is in milliseconds on the machine's monotonic clock, which all its processes share. */
export type GuardEvent =
  | { type: 'ready' }
  | { type: 'spawned'; id: number; at: number; pid: number | undefined }
  | { type: 'output'; id: number; at: number; chunk: Uint8Array }
  | { type: 'exited'; id: number; exit: Exit }
