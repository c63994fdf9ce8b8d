import type { TrialKey } from '../core/record.ts'

export const MANIFEST_FILE = 'run.json'
export const SUMMARY_FILE = 'summary.json'
export const REPORT_FILE = 'report.md'
export const PAGE_FILE = 'report.html'
export const CHARTS_DIR = 'charts'
export const RESULTS_DIR = 'results'
export const GATES_DIR = 'gates'

/** The gate evidence of earlier and merged jobs: `jobs/<id>/<gate>.json`. */
export const JOBS_DIR = 'jobs'

/** Trials that ended in `error` and were run again, each laid out as a run folder of its own: `attempts/1/results/…`. */
export const ATTEMPTS_DIR = 'attempts'

/** Same-seed repeats of trials whose arms sent the model different input, laid out as a run folder. */
export const REPEATS_DIR = 'repeats'

export type TrialPaths = Record<'record' | 'files' | 'transcript' | 'events' | 'wire' | 'stderr' | 'modelInput', string>

/** Where a trial's files are, relative to the run folder. */
export function trialPaths({ arm, taskId, trialN }: TrialKey): TrialPaths {
  const trial = `${arm}/${taskId}/${trialN}`
  return {
    record: `${RESULTS_DIR}/${trial}.json`,
    files: `${RESULTS_DIR}/${trial}`,
    transcript: `transcripts/${trial}.jsonl`,
    events: `transcripts/${trial}.events.jsonl`,
    wire: `transcripts/${trial}.wire.jsonl`,
    stderr: `transcripts/${trial}.stderr.txt`,
    modelInput: `transcripts/${trial}.input.json`,
  }
}

export function gatePath(gate: string): string {
  return `${GATES_DIR}/${gate}.json`
}
