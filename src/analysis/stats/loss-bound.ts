import { ALPHA, normalQuantile } from './distributions.ts'
import { upperBound } from './rate.ts'

/**
 * The one-sided 95% upper bound on the share of pairs that an arm loses, less the share that it wins.
 * It is Tango's bound with a continuity correction, or the exact bound on the losses alone where that is lower. Without
 * the correction, a true loss of 10 points is ruled out in 7.2% of runs of 25 pairs, and in more of some smaller runs.
 */
export function lossBound(losses: number, wins: number, pairs: number): number {
  return Math.min(tangoBound(losses, wins, pairs, ALPHA, 0.5), upperBound({ k: losses, n: pairs }))
}

/**
 * The largest δ with nδ − (b − c) − correction ≤ z √(n(2q + δ(1 − δ))), for b and c discordant pairs among n.
 * q is the likeliest share of c's kind given δ: (√(B² − 8nC) − B) / 4n, with
 * B = −b − c + (2n − b + c)δ and C = −cδ(1 − δ).
 */
export function tangoBound(b: number, c: number, n: number, tail: number, correction: number): number {
  const z = normalQuantile(1 - tail)
  const allows = (delta: number): boolean => {
    const [linear, constant] = [-b - c + (2 * n - b + c) * delta, -c * delta * (1 - delta)]
    const q = (Math.sqrt(Math.max(0, linear ** 2 - 8 * n * constant)) - linear) / (4 * n)
    return n * delta - (b - c) - correction <= z * Math.sqrt(Math.max(0, n * (2 * q + delta * (1 - delta))))
  }
  let [allowed, refused] = [(b - c) / n, 1]
  while (refused - allowed > 1e-10) {
    const middle = (allowed + refused) / 2
    if (allows(middle)) allowed = middle
    else refused = middle
  }
  return refused
}
