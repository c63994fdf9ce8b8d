import { basename, dirname, extname, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { z } from 'zod'
import { toPattern } from '../core/expected.ts'
import type { Arm, ExperimentInput } from '../core/experiment.ts'
import { defineExperiment } from '../core/experiment.ts'
import type { Definition, Origin, ResolvedArm, ResolvedExperiment } from '../core/resolved.ts'
import { experimentSchema } from '../core/schema.ts'
import type { Server, ServerData } from '../core/server.ts'
import { SHELL } from '../core/shell.ts'
import type { Task } from '../core/task.ts'
import { findTellingWord } from '../core/telling-words.ts'
import { placeVariant } from '../core/variant.ts'
import { withAttacks } from '../grading/attacks/with-attacks.ts'
import { UsageError } from '../system/errors.ts'
import { printable } from '../system/text/format.ts'
import { locateSkills } from '../tools/skills/read.ts'
import { crossCheck, duplicates } from './cross-check.ts'
import type { FieldPath, Problem } from './problems.ts'
import { FieldError, problemsOf } from './problems.ts'
import type { Place } from './server-data.ts'
import { resolveServerData } from './server-data.ts'
import { resolveShell } from './shell-data.ts'
import { toId } from './tasks/row.ts'
import { tasksFrom } from './tasks/tasks-from.ts'

/** An experiment's file, loaded and not yet checked. */
export interface Written extends Origin {
  value: unknown
  /** For a file of data: the line of a field, or of the nearest thing around it. */
  lineOf?(path: FieldPath): number
}

const MOST_PROBLEMS = 10

/** Checks an experiment, and writes out its short forms. A resolved one comes back the same. */
export function resolveExperiment({ value, lineOf, ...origin }: Written): Definition {
  const { source } = origin
  const refuse = (problems: Problem[]): never => {
    const lines = problems.slice(0, MOST_PROBLEMS).map(({ path, message }) => {
      if (lineOf) return `${source}:${lineOf(path)}: ${message}`
      const around = z.core.toDotPath(path.slice(0, -1))
      return `  ${message.includes(around) || message.includes('\n') ? '' : `In ${around}: `}${message}`
    })
    throw new UsageError(printable([...(lineOf ? [] : [`${source} is not a valid experiment:`]), ...lines].join('\n')))
  }
  if (value === undefined) {
    throw new UsageError(`${source} has no default export. End it with: export default defineExperiment({ … })`)
  }
  // Zod's copy would lose the identity of the services, which `use` goes by.
  const input = defineExperiment(value as ExperimentInput)
  const { error } = experimentSchema.safeParse(input, { reportInput: true })
  if (error) refuse(problemsOf(error.issues))
  try {
    const placeOf = (path: FieldPath): Place => ({
      file: origin.file,
      label: lineOf
        ? `${source}:${lineOf(path)}: The ${path.at(-1) === 'shell' ? 'shell' : 'server'}`
        : `${z.core.toDotPath(path)} in ${source}`,
    })
    const experiment = writeOut(input, origin.file, placeOf)
    for (const [name, { variant }] of Object.entries(experiment.arms)) {
      const at = input.arms ? ['arms', name, 'variant'] : ['variants', name]
      if (variant)
        placeVariant(variant, (path) =>
          lineOf ? `${source}:${lineOf([...at, ...path])}` : `${z.core.toDotPath([...at, ...path])} in ${source}`,
        )
    }
    const problems = crossCheck(experiment, input.arms ? 'arms' : 'variants')
    return problems.length > 0 ? refuse(problems) : { ...origin, experiment }
  } catch (thrown) {
    if (thrown instanceof FieldError) refuse([thrown])
    throw thrown
  }
}

export function nameAfterFile(file: string): string {
  return toId(basename(file, extname(file))).replace(/__+/g, '_') || 'trials'
}

function writeOut(input: ExperimentInput, file: string, placeOf: (path: FieldPath) => Place): ResolvedExperiment {
  const { name = nameAfterFile(file), arms, server, variants, tasks: listed, attacks, masks, ...rest } = input
  const hasShell = Object.values(arms ?? {}).some(({ shell }) => shell)
  const resolveServer = (given: Server | ServerData, path: FieldPath): Server =>
    'configure' in given ? given : FieldError.at(path, () => resolveServerData(given, placeOf(path)))
  const resolveArm = ({ server: sole, servers = {}, ...arm }: Arm, path: FieldPath): ResolvedArm => {
    const named = Object.entries(servers)
      .filter(([, one]) => !('shell' in one))
      .map(([key, one]) => [key, resolveServer(one, [...path, 'servers', key])] as const)
    // The model reads this name in every tool, and the usual file's name would tell it that it is under test.
    const key = (input.name === undefined && findTellingWord(name)) || (name === SHELL && hasShell) ? 'server' : name
    if (sole) named.unshift([key, resolveServer(sole, [...path, 'server'])])
    const { shell } = arm
    const place = placeOf([...path, 'shell'])
    // It comes first, so that a server beside it is led to the shell's copy of their data.
    if (shell) named.unshift([SHELL, FieldError.at([...path, 'shell'], () => resolveShell(shell, place))])
    const [twice] = duplicates(
      'servers of this arm',
      named.map(([one]) => one),
    )
    if (twice) throw new FieldError([...path, 'servers'], twice)
    arm.skills &&= FieldError.at([...path, 'skills'], () => locateSkills(arm.skills ?? [], dirname(file), file))
    return { ...arm, servers: Object.fromEntries(named) }
  }
  const resolveArms = (): ResolvedExperiment['arms'] => {
    if (arms && (server || variants)) {
      throw new FieldError(
        [server ? 'server' : 'variants'],
        '"server" and "variants" are short for "arms". Give one or the other.',
      )
    }
    if (arms) return Object.fromEntries(Object.entries(arms).map(([key, arm]) => [key, resolveArm(arm, ['arms', key])]))
    if (!server)
      throw new FieldError(
        ['variants'],
        'The experiment has no server. Add one, such as: server: { command: node, args: [server.js] }',
      )
    if (variants?.today)
      throw new FieldError(['variants', 'today'], '"today" is the server as it is. Give the variant another name.')
    const today = resolveArm({ server }, [])
    return {
      today,
      ...Object.fromEntries(Object.entries(variants ?? {}).map(([key, variant]) => [key, { ...today, variant }])),
    }
  }
  const tasks =
    typeof listed === 'string'
      ? FieldError.at(['tasks'], () => tasksFrom(pathToFileURL(resolve(dirname(file), listed))))
      : (listed as Task[])
  const all = attacks ? FieldError.at(['attacks'], () => withAttacks(tasks, attacks === true ? {} : attacks)) : tasks
  const marked = (task: Task): Task => {
    const own = Object.entries(arms ?? {}).flatMap(([key, arm]) =>
      task.applicableArms?.includes(key) === false ? [] : arm,
    )
    const isServed = ({ server, servers = {} }: Arm): boolean => Boolean(server ?? Object.values(servers)[0])
    const isOnOutcome =
      own.some((arm) => arm.shell || (arm.skills && !isServed(arm) && own.some(isServed))) || undefined
    return isOnOutcome === task.isOnOutcome ? task : { ...task, isOnOutcome }
  }
  return {
    // A variant may rename a tool or hide it.
    ...(variants && { tools: 'own' }),
    ...rest,
    name,
    arms: resolveArms(),
    tasks: all.map(marked),
    masks: masks?.map((mask) => (typeof mask === 'string' ? toPattern(mask) : mask)),
  }
}
