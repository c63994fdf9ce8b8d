import { basename, dirname, extname } from 'node:path'
import { lossBound } from '../analysis/stats/loss-bound.ts'
import type { VariantSummary } from '../analysis/variants.ts'
import { isMistaken } from '../analysis/variants.ts'
import { originOf } from '../core/made-from.ts'
import type { Definition } from '../core/resolved.ts'
import type { RunRequest } from '../core/settings.ts'
import type { Task } from '../core/task.ts'
import type { Variant } from '../core/variant.ts'
import { withRun } from '../engine/run/launch.ts'
import { selectTasks } from '../engine/run/matrix.ts'
import { runDirOf } from '../store/run-dir.ts'
import { UsageError } from '../system/errors.ts'
import { firstOfEach, freeName } from '../system/lists.ts'
import { formatCount, formatUsd, plural } from '../system/text/format.ts'
import { ignoreRuns } from '../vitest/run-experiment.ts'
import { Journal } from './journal.ts'
import { type Candidate, findFaults, idleRules, MOST_CANDIDATES, type Search, search, TODAY } from './search.ts'
import { confirm, type Evidence, FEWEST_TASKS, FEWEST_WINS, type Goal, splitTasks } from './selection.ts'
import { add, describeSpend, NOTHING, type Spend } from './spend.ts'
import { stemOf } from './stem.ts'
import { Steps, scoresOf } from './steps.ts'
import { chooseSubject, listOffers, type Subject } from './subject.ts'

export interface Wish {
  goal: Goal
  /** By file. */
  tried: Map<string, Variant>
  proposer: string | undefined
  /** The mean cost of a trial of this arm in earlier runs; null if there were none. */
  earlierCostUsd(arm: string): number | null
  resumeCommand(run: string): string
  log(line: string): void
}

export interface Improvement {
  verdict: 'improved' | 'not shown'
  goal: Goal
  /** The candidate that took the final test, and its variant. These and `confirmation` are null if there was none. */
  winner: string | null
  variant: Variant | null
  tuningTasks: string[]
  heldOutTasks: string[]
  candidates: Candidate[]
  /** The folder of the final test. */
  confirmation: string | null
  evidence: Evidence | null
  /** The winner's rules that changed no result in the final test. */
  idle: VariantSummary['idle']
  /** The budget ended the search early. */
  isCut: boolean
  /** Over all its runs and the proposer. */
  spent: Spend
}

/** With fewer, a model that varies often hides a gain of 30 points on 40 tasks. */
const USUAL_TRIALS = 3
/** A variant may cost more than today's server. */
const HEADROOM = 1.5

export async function improve(definition: Definition, request: RunRequest, wish: Wish): Promise<Improvement> {
  const { goal, proposer, log } = wish
  const subject = chooseSubject(definition, {
    ...request,
    n: request.n ?? definition.experiment.defaults?.n ?? USUAL_TRIALS,
  })
  const { settings, experiment } = subject.stage
  const tasks = chooseTasks(subject)
  const split = splitTasks(
    tasks.map(({ id }) => id),
    settings.seed,
  )
  const among = (ids: string[]): Task[] => tasks.filter(({ id }) => ids.includes(id))
  const [tuning, heldOut] = [among(split.tuning), among(split.heldOut)]
  const tried = nameFiles(wish.tried)
  const offers = await withRun(subject.stage, listOffers)
  const faults = tried.flatMap(({ variant }) => findFaults(variant, offers))
  if (faults.length > 0) throw new UsageError(faults.join('\n'))

  const dir = runDirOf({ ...definition, settings })
  if (settings.out === undefined) ignoreRuns(dirname(dir))
  const journal = new Journal(dir, {
    experiment: experiment.name,
    arm: subject.name,
    model: subject.asked().model,
    goal,
    n: settings.n,
    tasks: split,
    variants: tried,
    proposer,
  })
  const steps = new Steps(definition, subject, wish.resumeCommand(settings.run))
  const tests = 2 * heldOut.length * settings.n
  for (const line of describeOutlook(subject, wish, tuning.length, heldOut.length)) log(line)

  // Once the final test has begun the winner stands, or a resume would be a second chance at the same tasks.
  const { candidates, winner, isCut, spent } = await journal.once('search', async () => {
    const run = await steps.run(TODAY, { [TODAY]: subject.arm.variant }, tuning)
    if (!run) return steps.stop(`The budget ended before today's server had run the tuning tasks. ${RAISE}`)
    const perTrial = add(NOTHING, steps.spent, 1 / (tuning.length * settings.n))
    steps.setAside = add(NOTHING, perTrial, tests * HEADROOM)
    log(
      `A trial cost about ${describeSpend(perTrial)}. ${describeSpend(steps.setAside)} is set aside for the final test.`,
    )
    const job = { goal, subject, offers, tuning, tasks, tried, proposer, steps, journal, log }
    const found = await search(job, scoresOf(run, TODAY, split.tuning))
    if (found.isCut && found.winner === null)
      steps.stop(`The budget does not cover a search and the final test. ${RAISE}`)
    return { ...found, spent: steps.spent }
  })
  steps.spent = spent
  steps.setAside = NOTHING

  const variant = candidates.find(({ name }) => name === winner)?.variant ?? null
  const result = { goal, winner, variant, tuningTasks: split.tuning, heldOutTasks: split.heldOut, candidates, isCut }
  if (winner === null || variant === null)
    return { verdict: 'not shown', ...result, confirmation: null, evidence: null, idle: [], spent }

  log(
    `The final test: ${winner} against ${TODAY}, on ${plural(heldOut.length, 'held-out task')}. Spent so far: ${describeSpend(spent)}.`,
  )
  const run = await steps.run('confirmation', { [TODAY]: subject.arm.variant, [winner]: variant }, heldOut)
  if (!run) return steps.stop(`The budget ended during the final test. ${RAISE}`)
  const idle = idleRules(variant, winner, [run])
  const evidence = confirm(goal, scoresOf(run, winner, split.heldOut), scoresOf(run, TODAY, split.heldOut))
  if (goal === 'tokens' && idle.some((one) => isMistaken(one) && one.kind === 'keep')) evidence.lack = 'fields'
  return {
    verdict: evidence.lack === null ? 'improved' : 'not shown',
    ...result,
    confirmation: run.store.dir,
    evidence,
    idle,
    spent: steps.spent,
  }
}

const RAISE = 'Raise TRIALS_BUDGET_USD, or TRIALS_BUDGET_TOKENS for a model with no known price.'

/** An attack or its control repeats a task, as does the same prompt in the same world. None is a further sample. */
function chooseTasks({ name, stage }: Subject): Task[] {
  const plain = selectTasks(stage.experiment, stage.settings).filter(
    ({ attack, plant, controlFor, applicableArms }) =>
      !attack && !plant && !controlFor && applicableArms?.includes(name) !== false,
  )
  const tasks = firstOfEach(plain, ({ id, prompt, setup, before }) =>
    originOf(prompt) && originOf(setup) ? JSON.stringify([originOf(prompt)?.data, before]) : id,
  )
  if (tasks.length >= FEWEST_TASKS) return tasks
  throw new UsageError(
    `It takes at least ${FEWEST_TASKS} tasks to hold enough out, and there ${tasks.length === 1 ? 'is' : 'are'} ${tasks.length}, not counting attacks and repeated prompts. About 40 can show a gain of 30 points.\nWrite more, or run: npx vitest-trials draft --model ${stage.arms[0]?.model} --save drafted.yaml`,
  )
}

/** Each arm is named after its file. */
function nameFiles(tried: Wish['tried']): Search['tried'] {
  const taken = [TODAY]
  return [...tried].map(([source, variant]) => {
    const name = freeName(stemOf(basename(source, extname(source)), 60) || 'variant', taken)
    taken.push(name)
    return { name, source, variant }
  })
}

function describeOutlook({ name, stage }: Subject, wish: Wish, tuning: number, heldOut: number): string[] {
  const { n, budgetUsd, budgetTokens } = stage.settings
  const most = n * (tuning * (1 + (wish.tried.size || MOST_CANDIDATES)) + 2 * heldOut)
  const each = wish.earlierCostUsd(name)
  const cost =
    each === null ? 'No earlier run says what one costs' : `Earlier runs put that at ${formatUsd(each * most)}`
  return [
    `${plural(tuning, 'task')} to tune on, and ${formatCount(heldOut)} held out. At most ${plural(most, 'trial')}, ${n} of each task on each arm. ${cost}.`,
    `It stops at $${budgetUsd} in all, or at ${formatCount(budgetTokens)} tokens of models with no known price.`,
    wish.goal === 'success'
      ? `The smallest gain that it could show is ${FEWEST_WINS} more tasks solved and none lost: ${Math.round((100 * FEWEST_WINS) / heldOut)} points.`
      : `A saving of any size can be shown, if it is steady over at least ${FEWEST_WINS + 1} tasks. A loss in success under ${Math.ceil(100 * lossBound(0, 0, heldOut))} points could be missed.`,
  ]
}
