import { isDeepStrictEqual } from 'node:util'
import { describeIdle, findIdleRules, isMistaken } from '../analysis/variants.ts'
import type { Task } from '../core/task.ts'
import { resultRulesOf, type Variant } from '../core/variant.ts'
import { checkVariant } from '../engine/gates/variant.ts'
import { withRun } from '../engine/run/launch.ts'
import { cellsOf, type StoredRun } from '../store/read/run.ts'
import { describeError } from '../system/errors.ts'
import { plural } from '../system/text/format.ts'
import { askFor } from './ask.ts'
import { answersOf, findCopy, idsOf, valuesIn } from './copies.ts'
import { readFindings } from './findings.ts'
import type { Journal } from './journal.ts'
import { APPROACHES, type Brief, PROPOSAL_FORMAT, readProposal, writeBrief } from './proposal.ts'
import { changesByRule, mergeVariants } from './rules.ts'
import { type Contrast, contrast, type Goal, race, rank, type Scores } from './selection.ts'
import { add, describeSpend, withBudget } from './spend.ts'
import { type Steps, scoresOf } from './steps.ts'
import type { Offer, Subject } from './subject.ts'

export const TODAY = 'today'
const ROUNDS = 2
/** Two a round by rule, and the proposer's. */
export const MOST_CANDIDATES = ROUNDS * (2 + APPROACHES.length)

export interface Candidate {
  /** Of its arm. */
  name: string
  /** A file, `rule` or the proposing model. */
  source: string
  /** Null when the proposer's reply was unreadable. */
  variant: Variant | null
  /** Why it could not win; null if it could. */
  rejected: string | null
  /** How it did on the tuning tasks that it ran, beside today's server on those. */
  tuning: (Contrast & { tasks: number }) | null
  /** Its fields that no result had. */
  warnings: string[]
}

export interface Search {
  goal: Goal
  subject: Subject
  offers: Offer[]
  tuning: Task[]
  /** All, the held-out ones too. They are read only for what to withhold and to reject. */
  tasks: Task[]
  /** With any, no others are made. */
  tried: { name: string; source: string; variant: Variant }[]
  proposer: string | undefined
  steps: Steps
  journal: Journal
  log(line: string): void
}

export interface Found {
  candidates: Candidate[]
  winner: string | null
  /** The budget ended the search early. */
  isCut: boolean
}

interface Entry extends Pick<Candidate, 'name' | 'source' | 'variant' | 'rejected'> {
  scores: Scores
}

export function findFaults(variant: Variant, offers: Offer[]): string[] {
  const tools = offers.flatMap((offer) => offer.tools)
  return checkVariant(
    variant,
    offers,
    tools,
    tools.map(({ name }) => name),
  )
}

/** The rules of an arm's variant that changed no result in these runs. */
export function idleRules(variant: Variant, arm: string, runs: StoredRun[]): ReturnType<typeof findIdleRules> {
  const trials = runs.flatMap((run) => cellsOf(run, arm)).flatMap(({ completed }) => completed)
  return findIdleRules(
    resultRulesOf(variant),
    trials.flatMap(({ variantUse = [] }) => variantUse),
  )
}

/** Makes candidates and ranks them, on the tuning tasks alone. Each round builds on the best so far. */
export async function search(job: Search, today: Scores): Promise<Found> {
  const { goal, subject, offers, tuning, tasks, tried, steps, log } = job
  const base = subject.arm.variant ?? {}
  const entries: Entry[] = []
  const ownWords = valuesIn([offers, base]).join('\n')
  let best: Entry | undefined
  let isCut = false

  for (let round = 1; round <= (tried.length > 0 ? 1 : ROUNDS) && !isCut; round++) {
    const findings = readFindings(steps.runs, best?.name ?? TODAY)
    const facts = (kind: 'given' | 'hidden'): unknown => findings.trials.map(({ evidence }) => evidence?.[kind])
    const answers = answersOf(tasks, facts('hidden'))
    const earlier = entries.length
    const enter = (name: string, source: string, change: Variant | null): void => {
      const under = best?.variant ?? base
      // A file's own object knows its lines.
      const variant = change && (Object.keys(under).length > 0 ? mergeVariants(under, change) : change)
      const twin = [{ name: TODAY, variant: base }, ...entries].find((one) => isDeepStrictEqual(one.variant, variant))
      if (variant && twin && source === 'rule') return
      const copy = change && findCopy(change, [...answers, ...idsOf(tasks, facts('given'))], ownWords)
      const rejected = !variant
        ? "The proposer's reply could not be read."
        : copy
          ? `It copies "${copy}" from a task.`
          : twin
            ? `It is the same as ${twin.name}.`
            : (findFaults(variant, offers)[0] ?? null)
      entries.push({ name, source, variant, rejected, scores: new Map() })
      if (rejected) log(`${name} is rejected. ${rejected}`)
    }

    for (const { name, source, variant } of tried) enter(name, source, variant)
    if (tried.length === 0) {
      const tools = offers.flatMap((offer) => offer.tools)
      for (const [name, change] of Object.entries(changesByRule(tools, findings, answersOf(tuning, facts('hidden')))))
        enter(`${name}-${round}`, 'rule', change)
      const hasWork = goal === 'tokens' || findings.trials.some(({ passed }) => !passed)
      for (const [index, approach] of hasWork ? APPROACHES.entries() : []) {
        if (steps.isSpent) break
        const name = `rewrite-${round}${'abc'[index]}`
        const change = await propose(
          job,
          name,
          { goal, offers, variant: best?.variant ?? base, findings, answers },
          approach,
        )
        enter(name, subject.asked(job.proposer).model, change)
      }
    }

    let heat = 0
    const running = entries.slice(earlier).filter(({ rejected }) => rejected === null)
    const finished = await race(goal, running, today, async (some, ids) => {
      log(
        `Round ${round}: ${some.map(({ name }) => name).join(', ')}, on ${plural(ids.length, 'tuning task')}. Spent so far: ${describeSpend(steps.spent)}.`,
      )
      const arms = Object.fromEntries(some.map(({ name, variant }) => [name, variant ?? undefined]))
      const run = await steps.run(
        `round-${round}${'ab'[heat++]}`,
        arms,
        tuning.filter(({ id }) => ids.includes(id)),
      )
      if (run) for (const one of some) one.scores = new Map([...one.scores, ...scoresOf(run, one.name, ids)])
      else isCut = true
      return run !== null
    })
    isCut ||= steps.isSpent
    for (const one of finished) {
      // It empties the results, which would pass for a saving.
      const emptied = mistakesOf(one, steps.runs).find(({ kind }) => kind === 'keep')
      if (emptied) one.rejected = describeIdle(emptied)
    }
    // One that ran only some tasks cannot unseat one that ran all.
    const rivals = finished.filter(
      ({ rejected, scores }) => rejected === null && scores.size >= (best?.scores.size ?? 0),
    )
    const [first] = rank(goal, [...(best ? [best] : []), ...rivals], today)
    const [leader] = rank(goal, [{ scores: best?.scores ?? today }, ...rivals], today)
    best = first
    if (leader !== first) break
  }

  const candidates = entries.map(({ scores, ...entry }) => ({
    ...entry,
    tuning: scores.size > 0 ? { tasks: scores.size, ...contrast(scores, today) } : null,
    warnings: entry.rejected ? [] : mistakesOf(entry, steps.runs).map(describeIdle),
  }))
  return { candidates, winner: best?.name ?? null, isCut }
}

function mistakesOf(
  { name, variant }: Pick<Entry, 'name' | 'variant'>,
  runs: StoredRun[],
): ReturnType<typeof idleRules> {
  return idleRules(variant ?? {}, name, runs).filter(isMistaken)
}

async function propose(job: Search, name: string, brief: Brief, approach: string): Promise<Variant | null> {
  const { subject, steps, journal, log } = job
  const arm = subject.asked(job.proposer)
  const { change, spent } = await journal.once(name, () =>
    withRun(subject.stage, async (harness) => {
      log(`Asking ${arm.model} for ${name}.`)
      const run = withBudget(harness, steps.left)
      const prompt = writeBrief(run.secrets.redactor.json(brief), approach)
      const reply = await askFor(run, { arm, prompt, replySchema: PROPOSAL_FORMAT })
      return { change: readProposal(reply), spent: run.budget.charged }
    }).catch((error) => steps.stop(describeError(error))),
  )
  steps.spent = add(steps.spent, spent)
  return change
}
