import { join, relative } from 'node:path'
import type { TrialKey } from './record.ts'

export const MANIFEST_FILE = 'run.json'
export const GATES_DIR = 'gates'

/** The gate evidence of earlier and merged jobs: `jobs/<id>/<gate>.json`. */
export const JOBS_DIR = 'jobs'

/** Trials that ended in `error` and were run again, each laid out as a run folder of its own: `attempts/1/results/…`. */
export const ATTEMPTS_DIR = 'attempts'

/** Same-seed repeats of trials whose arms sent the model different input, laid out as a run folder. */
export const REPEATS_DIR = 'repeats'

export type TrialPaths = Record<'record' | 'files' | 'transcript' | 'stderr' | 'modelInput', string>

/** Where a trial's files are, relative to the run folder. */
export function trialPaths({ arm, taskId, trialN }: TrialKey): TrialPaths {
  const trial = `${arm}/${taskId}/${trialN}`
  return {
    record: `results/${trial}.json`,
    files: `results/${trial}`,
    transcript: `transcripts/${trial}.jsonl`,
    stderr: `transcripts/${trial}.stderr.txt`,
    modelInput: `transcripts/${trial}.input.json`,
  }
}

/** Relative when the path is below the current folder. */
export function shortPath(...parts: string[]): string {
  const path = relative(process.cwd(), join(...parts))
  return path.startsWith('..') ? join(...parts) : path || '.'
}
