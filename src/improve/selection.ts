import { mean } from 'd3-array'
import { ALPHA } from '../analysis/stats/distributions.ts'
import { FEWEST_PAIRS } from '../analysis/stats/exact-tests.ts'
import { lossBound } from '../analysis/stats/loss-bound.ts'
import { meanDifference } from '../analysis/stats/mean-difference.ts'
import { inSteps, signFlipHigher } from '../analysis/stats/sign-flip.ts'
import { createRandom } from '../core/seed.ts'

// Which candidate wins, and whether it is better. The tasks are the sample: a task counts once, however often it ran.

export type Goal = 'success' | 'tokens'

/** One arm's trials of one task. */
export interface Score {
  passed: number
  trials: number
  /** Their mean; null if any is unknown. */
  tokens: number | null
}

/** By task. */
export type Scores = Map<string, Score>

const TUNING_SHARE = 1 / 3
export const FEWEST_TASKS = Math.ceil(FEWEST_PAIRS / (1 - TUNING_SHARE) - 1e-9)

/** The fewest tasks that show a gain, when none goes the other way. */
export const FEWEST_WINS = Math.ceil(-Math.log2(ALPHA))

/** The fall in success, as measured, beyond which fewer tokens are no saving. */
const MOST_LOSS = 0.05

/** Most go to the final test, since a gain takes more tasks to show than to spot. */
export function splitTasks(ids: string[], seed: string): { tuning: string[]; heldOut: string[] } {
  const shuffled = createRandom(`${seed}:split`).shuffle(ids.toSorted())
  const size = Math.floor(ids.length * TUNING_SHARE + 1e-9)
  return { tuning: shuffled.slice(0, size), heldOut: shuffled.slice(size) }
}

export interface Contrast {
  /** The share of trials that passed. */
  success: { today: number; variant: number }
  /** The mean of a trial, over the tasks where both are known. */
  tokens: { today: number; variant: number } | null
}

function pairsOf(variant: Scores, today: Scores): { variant: Score; today: Score }[] {
  return [...variant].flatMap(([task, score]) => {
    const other = today.get(task)
    return other ? { variant: score, today: other } : []
  })
}

const rateOf = ({ passed, trials }: Score): number => passed / trials

/** Over the tasks that both ran. */
export function contrast(variant: Scores, today: Scores): Contrast {
  const pairs = pairsOf(variant, today)
  const counted = pairs.filter((pair) => pair.variant.tokens !== null && pair.today.tokens !== null)
  const means = (some: typeof pairs, read: (score: Score) => number | null): Contrast['success'] => ({
    today: mean(some, (pair) => read(pair.today)) ?? 0,
    variant: mean(some, (pair) => read(pair.variant)) ?? 0,
  })
  return { success: means(pairs, rateOf), tokens: counted.length > 0 ? means(counted, ({ tokens }) => tokens) : null }
}

/** Rounded, so that equal rates are equal in whatever order they were summed. */
const gainOf = ({ success }: Contrast): number => Math.round((success.variant - success.today) * 1e9) / 1e9
export const savingOf = ({ tokens }: Contrast): number => (tokens?.today ? 1 - tokens.variant / tokens.today : 0)

/** What ranks first. An agent that gives up uses few tokens, so a saving counts only while success holds. */
function meritOf(goal: Goal, found: Contrast): number {
  if (goal === 'success') return gainOf(found)
  return gainOf(found) < -MOST_LOSS ? gainOf(found) - 1000 : savingOf(found)
}

export interface Entrant {
  scores: Scores
}

/** Best first. Fewer tokens break a tie. */
export function rank<One extends Entrant>(goal: Goal, entrants: One[], today: Scores): One[] {
  return entrants
    .map((one) => ({ one, found: contrast(one.scores, today) }))
    .sort((x, y) => meritOf(goal, y.found) - meritOf(goal, x.found) || savingOf(y.found) - savingOf(x.found))
    .map(({ one }) => one)
}

/**
 * Tries all on half of the tasks, and the better half on the rest. `measure` adds to the scores of those that it is given,
 * and is false when the budget has ended. Returns those that got furthest.
 */
export async function race<One extends Entrant>(
  goal: Goal,
  entrants: One[],
  today: Scores,
  measure: (entrants: One[], tasks: string[]) => Promise<boolean>,
): Promise<One[]> {
  const tasks = [...today.keys()]
  const half = entrants.length > 2 ? Math.ceil(tasks.length / 2) : tasks.length
  if (entrants.length === 0 || !(await measure(entrants, tasks.slice(0, half)))) return []
  const ranked = rank(goal, entrants, today)
  if (half === tasks.length) return ranked
  const merits = ranked.map(({ scores }) => meritOf(goal, contrast(scores, today)))
  const kept = ranked.filter((_, place) => place < Math.ceil(ranked.length / 2) || merits[place] === merits[0])
  await measure(kept, tasks.slice(half))
  return rank(goal, kept, today)
}

export interface Evidence extends Contrast {
  /** The tasks on which the variant did better for the goal, and worse. */
  better: number
  worse: number
  /** One-sided. */
  p: number
  /** The largest fall in success that these tasks leave open, at 95%. */
  lossBound: number
  /** Null when the variant is shown to be better. */
  lack: 'evidence' | 'success' | 'fields' | null
}

/** The one test that the verdict rests on. Its scores must have played no part in choosing the variant. */
export function confirm(goal: Goal, variant: Scores, today: Scores): Evidence {
  const [found, pairs] = [contrast(variant, today), pairsOf(variant, today)]
  const gains = pairs.map((pair) => pair.variant.passed - pair.today.passed)
  const savings = pairs.map(({ variant: { tokens: after }, today: { tokens: before } }) =>
    after === null || before === null ? 0 : before - after,
  )
  const differences = goal === 'success' ? gains : savings
  const p = signFlipHigher(goal === 'success' ? gains : inSteps(savings))
  // A test of tokens uses all of its level, where one of a few passes cannot. So it gets half, which costs little.
  const isShown = p <= (goal === 'success' ? ALPHA : ALPHA / 2)
  const hasLost = goal === 'tokens' && (gainOf(found) < -MOST_LOSS || found.success.variant === 0)
  // The first bound counts a task as won or lost whole, which is all there is to know of single trials.
  const count = (values: number[], sign: number): number => values.filter((value) => Math.sign(value) === sign).length
  const [a, b] = [pairs.map((pair) => rateOf(pair.today)), pairs.map((pair) => rateOf(pair.variant))]
  const bySize = meanDifference([{ a, b, paired: true }]).spread?.ci90.high ?? 0
  return {
    ...found,
    better: count(differences, 1),
    worse: count(differences, -1),
    p,
    lossBound: Math.min(1, Math.max(0, lossBound(count(gains, -1), count(gains, 1), pairs.length), bySize)),
    lack: hasLost ? 'success' : isShown ? null : 'evidence',
  }
}
