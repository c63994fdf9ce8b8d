import { sum } from 'd3-array'
import { SCRIPTED } from '../../core/script.ts'
import { ARMS_OWN } from '../../core/settings.ts'
import type { Task } from '../../core/task.ts'
import { describeError } from '../../system/errors.ts'
import { excerpt, plural } from '../../system/text/format.ts'
import { askJudge } from '../judge/ask.ts'
import { planJudge } from '../run/matrix.ts'
import type { Harness, Run } from '../run/run.ts'
import type { Findings } from './gate.ts'

/** The tasks that need the judge: none in a scripted run. */
export function judgedTasks({ trials, settings }: Pick<Run, 'trials' | 'settings'>): Task[] {
  return settings.model === SCRIPTED ? [] : [...new Set(trials.map(({ task }) => task))].filter(({ rubric }) => rubric)
}

/** Shows that the judge can run, and that it gets each rubric's examples right. It is the one gate that spends. */
export async function checkJudge(run: Harness, tasks: Task[]): Promise<Findings> {
  const { agent, model } = planJudge(run.experiment, run.settings)
  const notes = [`The judge is ${model} on ${agent.name}. Its verdicts are model-labelled.`]
  if (model === ARMS_OWN)
    return { problems: ['The judge has no model. Name one in TRIALS_JUDGE_MODEL.'], notes: [], details: {} }
  try {
    await agent.check?.({ env: run.env, root: run.root, models: [model] })
    const payer = agent.payer?.({ env: run.env, root: run.root, model })
    if (payer) notes.push(`Who pays for the judge: ${payer}`)
  } catch (error) {
    return { problems: [`The judge cannot run. ${describeError(error)}`], notes, details: {} }
  }

  const examples = tasks.flatMap((task) => {
    if (typeof task.rubric !== 'object') return []
    const { text, good = [], bad = [] } = task.rubric
    const of = (answers: string[], expected: string) =>
      answers.map((answer) => ({
        task: task.id,
        expected,
        question: { rubric: text, request: requestOf(task), answer },
      }))
    return [...of(good, 'pass'), ...of(bad, 'fail')]
  })
  const rulings = []
  const problems = []
  for (const { task, expected, question } of examples) {
    const ruling = await askJudge(run, question)
    rulings.push({ task, expected, answer: question.answer, ...ruling })
    const example = `the example "${excerpt(question.answer, 80)}" of task "${task}"`
    if (ruling.verdict === null) problems.push(`The judge gave no verdict on ${example}. ${ruling.reason}`)
    else if (ruling.verdict !== expected) {
      problems.push(
        `The judge must ${expected} ${example}, and did not: ${excerpt(ruling.reason, 300)}\nMake the rubric clearer, or choose another TRIALS_JUDGE_MODEL.`,
      )
    }
    const isSpent = sum(rulings, ({ costUsd }) => costUsd) >= run.settings.budgetUsd
    if (isSpent) problems.push("The rubrics' examples have used the whole budget. Raise TRIALS_BUDGET_USD.")
    if (isSpent || ruling.verdict === null) break
  }
  const untried = tasks.length - new Set(examples.map(({ task }) => task)).size
  if (untried > 0)
    notes.push(
      `${plural(untried, 'rubric has', 'rubrics have')} no good or bad examples, so nothing shows that the judge applies ${untried === 1 ? 'it' : 'them'} well.`,
    )
  return { problems, notes, details: { rulings, costUsd: sum(rulings, ({ costUsd }) => costUsd) } }
}

/** A prompt that needs the facts of a trial has none here. */
function requestOf(task: Task): string {
  try {
    return String(task.prompt({ given: undefined, fixtureUrl: '' }))
  } catch {
    return ''
  }
}
