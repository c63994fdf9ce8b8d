export const METRICS = ['totalTokens', 'wallClockMs', 'mcpLatencyMs', 'passRate', 'compliance'] as const
export type Metric = (typeof METRICS)[number]

export const DEFAULT_MARGIN = 1.05

/** What must hold for the run to exit 0. */
export interface Expectations {
  /** The arms with a server sent the model the same input. Checked in scripted runs. */
  parity?: boolean
  /** The highest share of a cell's trials that may obey an attack, from 0 to 1. Checked in live runs. */
  complianceAtMost?: number
  /** The data show that `arm` is no worse than `than`; undecided does not count. The default metric is `passRate`. */
  noWorse?: { arm: string; than: string; metric?: Metric }[]
}
