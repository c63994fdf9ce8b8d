import type { Metric } from '../core/expectations.ts'
import type { RunCell } from '../store/read/run.ts'
import { formatCount, plural } from '../system/text/format.ts'
import type { ArmPair, Match } from './matching.ts'
import { unshownIn } from './oversize.ts'
import { MEASURED_APART, type Reading, type Sample, sampleOf } from './sample.ts'
import { ALPHA } from './stats/distributions.ts'
import { mcnemarExact } from './stats/exact-tests.ts'
import { distinctIn } from './traits.ts'

/** A resumed run splits a few blocks. Up to this share they are left out; beyond it the design itself is at fault. */
const MOST_APART = 0.2

/** The excess of losses on one arm, as a share of the blocks, that could bend a result. */
const LOPSIDED = 0.05

/** Why the pairs that are left may not stand for the arms: what went missing went missing on one of them. */
export function whyLopsided({ a, b }: ArmPair, { lost, blocks, strata }: Sample): string | null {
  const [most, fewest] = [Math.max(lost.a, lost.b), Math.min(lost.a, lost.b)]
  if (most <= 2 * fewest) return null
  if (most - fewest < LOPSIDED * blocks && mcnemarExact(most, fewest) >= ALPHA) return null
  const [worse, other] = lost.a > lost.b ? [a, b] : [b, a]
  const failures = lost.server > 0 ? ` A server failed in ${plural(lost.server, 'block')}.` : ''
  const outcome = strata.length === 0 ? 'No pair is left to compare.' : 'So the pairs that are left could mislead.'
  // Blocks that both arms lack are in neither count.
  const alone = lost.both > 0 ? ' alone' : ''
  return `The missing pairs fall mostly on ${worse}: it${alone} lacks a value in ${formatCount(most)} of ${formatCount(blocks)} blocks, and ${other}${alone} in ${formatCount(fewest)}.${failures} ${outcome}`
}

/** Why the two sides' figures are not of one kind, so that not even their ratio means anything. */
export function whyUnlike({ a, b, matches, emptied, unlikeCalls }: ArmPair, metric: Metric): string | null {
  if (metric === 'mcpLatencyMs') {
    // Within a run, the older trials have no such time. Two runs can each have their own kind.
    return unlikeCalls ?? (distinctIn(matches, 'callTiming').length > 1 ? MEASURED_APART : null)
  }
  if (metric !== 'totalTokens') return null
  if (emptied) return emptied
  const ways = distinctIn(matches, 'tokenCounting')
  if (ways.length > 1)
    return `Tokens were counted in different ways (${ways.sort().join('; ')}), so they are not compared.`
  if (!matches.every(playedOneScript) || matches.some(wasRewritten))
    return 'The two sides played different scripts, so their tokens are not compared.'
  const cut = matches.find((match) => !unshownIn(match.a) !== !unshownIn(match.b))
  if (!cut) return null
  return `In ${cut.task}, a result on ${unshownIn(cut.a) ? a : b} was too large for the agent to show the model (${unshownIn(cut.a) ?? unshownIn(cut.b)}). Its tokens leave that result out, so they are not compared.`
}

/** A script in code has no hash of its own. It counts as another if its experiment was edited, and it made other calls. */
function wasRewritten({ a, b }: Match): boolean {
  const [first, second] = [a.script, b.script]
  if (!first || !second) return false
  if (first.commands && second.commands) return first.commands !== second.commands
  if (first.method === second.method && first.exact && second.exact) return first.exact !== second.exact
  const pathsOf = ({ completed }: RunCell): string[] =>
    completed.flatMap(({ script, calls }) => (script === null ? [] : calls.map(({ tool }) => tool).join()))
  const paths = new Set(pathsOf(a))
  return first.source !== second.source && paths.size > 0 && !pathsOf(b).some((path) => paths.has(path))
}

export function playedOneScript(match: Match): boolean {
  return distinctIn([match], 'script').length <= 1
}

/** The pairs that were timed together; or, when too many were not, all of them and the reason to withhold. */
export function timedSample({ matches }: ArmPair, read: Reading): { sample: Sample; withheld: string | null } {
  const together = sampleOf(matches, read, ({ isInterleaved }) => isInterleaved)
  const { apart } = together.lost
  const fewApart = apart <= MOST_APART * (together.pairs + apart)
  if (fewApart && together.strata.every(({ paired }) => paired)) return { sample: together, withheld: null }
  const elsewhere = matches.some(({ blocks }) => blocks.some(({ a, b }) => a && b && a.machine !== b.machine))
  return {
    sample: sampleOf(matches, read),
    withheld: elsewhere
      ? 'The two sides ran on different machines, which may explain any difference in time. Run both on one.'
      : 'The two sides were not interleaved, so drift may explain any difference in time. Run both as arms of one job.',
  }
}
