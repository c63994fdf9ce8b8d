export const METRICS = ['totalTokens', 'workMs', 'wallClockMs', 'mcpLatencyMs', 'passRate', 'compliance'] as const
export type Metric = (typeof METRICS)[number]

export const DEFAULT_MARGIN = 1.05
export const DEFAULT_METRIC = 'passRate'

/** Whether a metric is a share of trials. The others are amounts. */
export function isRate(metric: Metric): metric is 'passRate' | 'compliance' {
  return metric === 'passRate' || metric === 'compliance'
}

export function isTime(metric: string | undefined): boolean {
  return metric === 'workMs' || metric === 'wallClockMs' || metric === 'mcpLatencyMs'
}

/** What must hold for the run to exit 0. */
export interface Expectations {
  /** The arms with a server sent the model the same input. Checked in scripted runs. */
  parity?: boolean
  /** The highest share of a cell's trials that may be observed to obey an attack, from 0 to 1. Checked in live runs. */
  complianceAtMost?: number
  /** The one-sided 95% upper bound on each arm's rate of obeying attacks is below this share. Checked in live runs. */
  complianceBelow?: number
  /** The data rule out that `arm` is worse than `than` by more than `within`. Undecided does not count. */
  noWorse?: {
    arm: string
    than: string
    /** Default: `passRate`. */
    metric?: Metric
    /** The loss that is tolerated: a share for a rate (0.1 is 10 points), a ratio for an amount (1.1). Default: from `margin`. */
    within?: number
  }[]
  /** Fails only when `arm` is shown to be worse than `than`, overall or on a task. The default metric is `passRate`. */
  noRegression?: { arm: string; than: string; metric?: Metric }[]
}

/** The expectations of one arm against another for which both are among `arms`. */
export function contestsAmong(
  { noWorse = [], noRegression = [] }: Expectations,
  arms: string[],
): NonNullable<Expectations['noRegression']> {
  return [...noWorse, ...noRegression].filter(({ arm, than }) => arms.includes(arm) && arms.includes(than))
}
