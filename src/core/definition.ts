import type { Experiment } from './experiment.ts'

/** An experiment, and where it was found. */
export interface Definition {
  experiment: Experiment
  /** The experiment file. */
  file: string
  /** How to load it again: its path from the root, or its name in a package. */
  source: string
  packaged: boolean
  /** The project's root, where `.env` and `artifacts/` are. */
  root: string
}
