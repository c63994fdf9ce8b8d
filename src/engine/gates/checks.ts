import { groups } from 'd3-array'
import { isBuiltIn, namesOfBuiltIn } from '../../agents/built-ins.ts'
import { hasOwnChecks } from '../../core/complete-task.ts'
import { toPattern } from '../../core/expected.ts'
import type { Plan, PlannedArm } from '../../core/plan.ts'
import { SCRIPTED } from '../../core/script.ts'
import { onOutcome } from '../../core/shell.ts'
import type { Task } from '../../core/task.ts'
import { excerpt, listSome, plural } from '../../system/text/format.ts'
import { shortPath } from '../../system/text/short-path.ts'
import { ownTools } from '../trial/tools.ts'

/** The checks that would give the same grade whatever the agent did. They load, so that a stored run can be graded again. */
export function findIdleChecks({
  experiment,
  settings,
  arms,
}: Pick<Plan, 'experiment' | 'settings' | 'arms'>): string[] {
  const selected = new Set(settings.tasks)
  const ids = new Set(experiment.tasks.filter(({ id }) => selected.has(id)).map(({ id, plant }) => plant?.task ?? id))
  const tasks = experiment.tasks.filter(({ id }) => ids.has(id))
  return [
    ...tasks.flatMap((task) =>
      findUnfailing(task, arms, settings.model === SCRIPTED).map((problem) => `Task "${task.id}" ${problem}`),
    ),
    // A script's answer is not checked, so its smoke test can run before the answers are known.
    ...(settings.model === SCRIPTED ? [] : findPlaceholders(tasks)),
  ]
}

function findUnfailing(task: Task, arms: PlannedArm[], isScripted: boolean): string[] {
  const isSmokeTest = isScripted && task.playsCalls === true
  const {
    answer,
    contains,
    matches,
    calls,
    after,
    rubric,
    never = [],
    applicableArms,
  } = task.isOnOutcome ? onOutcome(task) : task
  const pattern = matches === undefined ? undefined : toPattern(matches)
  const matchesAll =
    pattern &&
    ['', 'a', '0 Z.\n§é'.repeat(999)].every((text) => pattern.test(text)) &&
    !/\(\?<?!|\[\^/.test(pattern.source)
  const asksForWork =
    isSmokeTest ||
    hasOwnChecks(task) ||
    [answer, contains, matches, calls, after, rubric].some((one) => one !== undefined)
  const offered = arms.filter(({ name }) => applicableArms?.includes(name) ?? true).flatMap(ownTools)
  return [
    ...(asksForWork
      ? []
      : [
          task.isOnOutcome
            ? 'has no check that a shell can pass, or an arm with only skills: beside one, a model is never graded on "calls" or "commands". Check the outcome: after, answer, contains, matches or rubric.'
            : 'would pass if the agent did nothing. Add a check of what it must do or say: calls, after, answer, contains, matches or rubric.',
        ]),
    ...(matchesAll
      ? [`has a check that cannot fail: every answer matches ${pattern}. Make the pattern ask for something.`]
      : []),
    ...never
      .filter((tool) => isBuiltIn(tool) && !namesOfBuiltIn(tool).some((name) => offered.includes(name)))
      .map(
        (tool) =>
          `has a check that cannot fail: no arm's agent has ${tool}. Take it out of "never", or add it to an arm's builtIns.`,
      ),
  ]
}

const PLACEHOLDERS = [
  /(?<![a-z])(placeholder[ _]\w|replace[ _-]?(with|me|this)(?![a-z])|fill[ _-]?(in|me)(?![a-z])|change_?me$)|^\W*placeholder\W*$|[^\w\s] placeholder|\(placeholder\)/i,
  /^\W*(tbd|tba|fixme|x{3,}|to[ _]be[ _](determined|filled|verified|added|confirmed|replaced)|your[ _]\w+([ _]\w+)*[ _]here)(?![a-z])/i,
  /^\W*(todo\W+\w|(answer |value |result )?(depends on|varies|will vary)|(user|account|data)[ _-](specific|dependent)|dynamic[ _](answer|value|result))/i,
  /^(TODO|YOUR_\w+|\.{3}|…|\?+|\{\{.*\}\}|\$\{\w+\})$/,
  // <PROJECT_NAME> and [name of the project], but not <div> or [1, 2].
  /^[<[{]([A-Z][A-Z\d_ /-]{3,}|\p{L}+([ _][\p{L}\d'()/-]+)+)[>\]}]$/u,
]

function findPlaceholders(tasks: Task[]): string[] {
  const found = tasks.flatMap(({ id, file, answer = [], contains = [] }) => {
    const text = [answer, contains].flat(2).find((one) => PLACEHOLDERS.some((pattern) => pattern.test(one.trim())))
    return text === undefined ? [] : { file, label: `${id} ("${excerpt(text, 60)}")` }
  })
  return groups(found, ({ file }) => file).map(
    ([file, same]) =>
      `${file ? shortPath(file) : 'The experiment'} has a placeholder for the answer of ${plural(same.length, 'task')}: ${listSome(
        same.map(({ label }) => label),
        3,
      )}\nFill in the real answers. If one is meant as it stands, check it with "matches".`,
  )
}
