import jStat from 'jstat'
import { remembering } from './remember.ts'

/** The two-sided significance level of every test. Intervals are 95% unless named otherwise. */
export const ALPHA = 0.05

export interface Interval {
  low: number
  high: number
}

export function normalQuantile(p: number): number {
  return jStat.normal.inv(p, 0, 1)
}

export const chiSquareQuantile = remembering((p, df) => jStat.chisquare.inv(p, df))

export const tQuantile = remembering((p, df) => jStat.studentt.inv(p, df))

/** P(|T| ≥ |t|) = I(df / (df + t²); df / 2, 1 / 2). Unlike 1 − cdf, this keeps its digits far out in the tail. */
export function tTwoSided(t: number, df: number): number {
  return jStat.ibeta(df / (df + t * t), df / 2, 0.5)
}

export function betaQuantile(p: number, a: number, b: number): number {
  return jStat.ibetainv(p, a, b)
}

/** P(X ≤ k) in n tosses of a fair coin: I(1/2; n − k, k + 1). */
export function fairCoinCdf(k: number, n: number): number {
  return k >= n ? 1 : jStat.ibeta(0.5, n - k, k + 1)
}

/** ln C(n, k). */
export const logChoose = remembering((n, k) => jStat.combinationln(n, k))
