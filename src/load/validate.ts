import { z } from 'zod'
import { hasOwnChecks } from '../core/complete-task.ts'
import { armsNamedIn } from '../core/expectations-schema.ts'
import { expectedOf } from '../core/expected.ts'
import type { Experiment } from '../core/experiment.ts'
import { defineExperiment, hasServer } from '../core/experiment.ts'
import { experimentSchema } from '../core/schema.ts'
import { UsageError } from '../system/errors.ts'

/** Checks the default export of an experiment file. */
export function validateExperiment(value: unknown, file: string): Experiment {
  if (value === undefined) {
    throw new UsageError(`${file} has no default export. End it with: export default defineExperiment({ … })`)
  }
  // Zod's copy would lose the identity of the services, which `use` goes by.
  const experiment = defineExperiment(value as Experiment)
  const parsed = experimentSchema.safeParse(experiment, { reportInput: true })
  const problems = parsed.success ? crossCheck(experiment) : parsed.error.issues.map(describeIssue)
  if (problems.length > 0) throw new UsageError([`${file} is not a valid experiment:`, ...problems].join('\n  '))
  return experiment
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message
  // What stands in a list of secrets by mistake may well be a secret.
  const isShown = typeof issue.input === 'string' && !/secrets/i.test(String(issue.path[0]))
  return `${z.core.toDotPath(issue.path) || 'export default'}${isShown ? ` is ${JSON.stringify(issue.input)}` : ''}: ${message}`
}

function crossCheck({ name, arms, tasks, sandboxes = [], choices = {}, expect }: Experiment): string[] {
  const armNames = Object.keys(arms)
  const taskIds = tasks.map(({ id }) => id)
  const attackIds = tasks.filter(({ attack }) => attack).map(({ id }) => id)
  const ownAgents = new Set(Object.values(arms).flatMap(({ agent }) => (typeof agent === 'object' ? agent : [])))
  return [
    ...duplicates('arms', armNames),
    ...duplicates('tasks', taskIds),
    ...duplicates(
      'sandboxes',
      sandboxes.map(({ kind }) => kind),
    ),
    ...tasks.flatMap(({ id, applicableArms = [], applicableChoices = {}, controlFor }) => [
      ...Object.entries(applicableChoices).flatMap(([name, values]) =>
        unknown(`Task "${id}" needs ${name} to be`, values, choices[name] ?? []),
      ),
      ...unknown(`Task "${id}" names the arm`, applicableArms, armNames),
      ...unknown(`Task "${id}" is the control for the attack`, controlFor ? [controlFor] : [], attackIds),
    ]),
    ...tasks
      .filter((task) => !hasOwnChecks(task) && !expectedOf(task) && !task.rubric)
      .map(
        ({ id }) =>
          `Task "${id}" checks nothing. Give it a successCheck, or one of: answer, contains, matches, rubric, calls.`,
      ),
    ...Object.entries(armsNamedIn(expect ?? {})).flatMap(([field, named]) =>
      unknown(`expect.${field} names the arm`, named, armNames),
    ),
    ...Object.entries(arms).flatMap(([armName, arm]) => [
      ...duplicates(`servers of arm "${armName}"`, [...(arm.server ? [name] : []), ...Object.keys(arm.servers ?? {})]),
      ...(arm.tap && !hasServer(arm)
        ? [`Arm "${armName}" has a tap and no server. Give it one, or remove the tap.`]
        : []),
    ]),
    ...duplicates(
      'agents',
      [...ownAgents].map((agent) => agent.name),
    ),
  ]
}

/** Letter case does not tell names apart, since it does not tell folders apart on macOS. */
function duplicates(what: string, names: string[]): string[] {
  const folded = names.map((name) => name.toLowerCase())
  return names
    .filter((name, index) => folded.indexOf(name.toLowerCase()) !== index)
    .map((name) => `Two ${what} are named "${name}". Give each a name of its own.`)
}

function unknown(who: string, names: string[], known: string[]): string[] {
  return names
    .filter((name) => !known.includes(name))
    .map((name) => `${who} "${name}", which does not exist. Known: ${known.join(', ') || 'none'}`)
}
