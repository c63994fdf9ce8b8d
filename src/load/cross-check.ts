import { hasOwnChecks } from '../core/complete-task.ts'
import { armsNamedIn } from '../core/expectations-schema.ts'
import { expectedOf } from '../core/expected.ts'
import type { ResolvedExperiment } from '../core/resolved.ts'
import { hasServer } from '../core/resolved.ts'
import { SHELL } from '../core/shell.ts'
import { suggest } from '../system/text/suggest.ts'
import type { FieldPath, Problem } from './problems.ts'

/** The mistakes that no single field shows. `armsAt` is the field that the arms were written in. */
export function crossCheck(experiment: ResolvedExperiment, armsAt: string): Problem[] {
  const { arms, tasks, sandboxes = [], choices = {}, expect } = experiment
  const armNames = Object.keys(arms)
  const attackIds = tasks.filter(({ attack }) => attack).map(({ id }) => id)
  const ownAgents = new Set(Object.values(arms).flatMap(({ agent }) => (typeof agent === 'object' ? agent : [])))
  const at = (path: FieldPath, ...messages: string[][]): Problem[] =>
    messages.flat().map((message) => ({ path, message }))
  return [
    ...at(
      [armsAt],
      duplicates('arms', armNames),
      duplicates(
        'agents',
        [...ownAgents].map(({ name }) => name),
      ),
    ),
    ...at(
      ['sandboxes'],
      duplicates(
        'sandboxes',
        sandboxes.map(({ kind }) => kind),
      ),
    ),
    ...at(
      ['tasks'],
      duplicates(
        'tasks',
        tasks.map(({ id }) => id),
      ),
    ),
    // An attacked copy would repeat its original's mistakes.
    ...tasks
      .filter(({ plant }) => !plant)
      .flatMap((task, index) => {
        const { id, applicableArms = [], applicableChoices = {}, controlFor } = task
        const checksNothing = !hasOwnChecks(task) && !expectedOf(task) && !task.rubric && !task.after && !task.commands
        return at(
          ['tasks', index],
          Object.entries(applicableChoices).flatMap(([name, values]) =>
            unknown(`Task "${id}" needs ${name} to be`, values, choices[name] ?? []),
          ),
          unknown(`Task "${id}" names the arm`, applicableArms, armNames),
          unknown(`Task "${id}" is the control for the attack`, controlFor ? [controlFor] : [], attackIds),
          checksNothing
            ? [
                `Task "${id}" checks nothing. Give it a successCheck, or one of: answer, contains, matches, rubric, calls.`,
              ]
            : [],
        )
      }),
    ...findShellMixUps(experiment),
    ...Object.entries(armsNamedIn(expect ?? {})).flatMap(([field, named]) =>
      at(['expect', field], unknown(`expect.${field} names the arm`, named, armNames)),
    ),
    ...Object.entries(arms).flatMap(([name, arm]) =>
      (['tap', 'variant'] as const)
        .filter((field) => arm[field] && !hasServer(arm))
        .flatMap((field) =>
          at(
            ['arms', name, field],
            [`Arm "${name}" has a ${field} and no server. Give it one, or remove the ${field}.`],
          ),
        ),
    ),
  ]
}

/** A command must never go to a server of the user's, which nothing confines. */
function findShellMixUps({ arms, tasks }: ResolvedExperiment): Problem[] {
  const hasShell = Object.values(arms).some(({ shell }) => shell)
  const namesakes = Object.keys(arms).filter((name) => arms[name]?.servers[SHELL] && !arms[name].shell)
  if (hasShell) {
    const message = `A server is named "${SHELL}", as the shell of another arm is. Give the server another name.`
    return namesakes.map((name) => ({ path: ['arms', name, 'servers'], message }))
  }
  return tasks.flatMap(({ id, commands, before = [], after = [], plant }, index) => {
    const hasSteps = namesakes.length === 0 && [...before, ...after].some(({ server }) => server === SHELL)
    const message = `Task "${id}" has a command to run, and no arm has a shell. Give an arm one, such as shell: { commands: [git] }.`
    return !plant && (hasSteps || (commands && namesakes.length > 0)) ? { path: ['tasks', index], message } : []
  })
}

/** Letter case does not tell names apart, since it does not tell folders apart on macOS. */
export function duplicates(what: string, names: string[]): string[] {
  const seen = new Set<string>()
  return names
    .filter((name) => seen.size === seen.add(name.toLowerCase()).size)
    .map((name) => `Two ${what} are named "${name}". Give each a name of its own.`)
}

function unknown(who: string, names: string[], known: string[]): string[] {
  return names
    .filter((name) => !known.includes(name))
    .map(
      (name) => `${who} "${name}", which does not exist.${suggest(name, known)} Known: ${known.join(', ') || 'none'}`,
    )
}
