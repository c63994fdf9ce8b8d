import { readFileSync, statSync } from 'node:fs'
import { dirname, relative } from 'node:path'
import { resolveAgent } from '../../agents/registry.ts'
import { movesOf } from '../../core/complete-task.ts'
import { expectedOf } from '../../core/expected.ts'
import { originOf } from '../../core/made-from.ts'
import type { Definition, ResolvedArm, ResolvedExperiment } from '../../core/resolved.ts'
import { builtInsOf } from '../../core/resolved.ts'
import { SCRIPTED } from '../../core/script.ts'
import type { Task } from '../../core/task.ts'
import type { Fingerprint, Manifest } from '../../store/manifest.ts'
import { FINGERPRINT_METHOD } from '../../store/older/manifest.ts'
import { isFile } from '../../system/files.ts'
import { hashJson, sha256 } from '../../system/text/digest.ts'
import { readSkill } from '../../tools/skills/read.ts'

type Playing = Pick<Manifest['settings'], 'model'>

/** The experiment's data, field by field, and the content of its files. Nothing here reads a function's text. */
export function fingerprintOf({ experiment, file, code }: Definition, { model }: Playing): Fingerprint {
  const byTask = (fields: (task: Task) => object): Fingerprint['tasks'] =>
    Object.fromEntries(experiment.tasks.map((task) => [task.id, hashFields(fields(task))]))
  const keyOf = (path: string): string => (path === file ? '.' : relative(dirname(file), path))
  const taskFiles = [...new Set(experiment.tasks.flatMap((task) => task.file ?? []))]
  return {
    method: FINGERPRINT_METHOD,
    arms: fingerprintArms(experiment),
    tasks: byTask(
      ({
        setup,
        prompt,
        followUps,
        agentEnv,
        renderResponse,
        elicit,
        version,
        plant,
        playsCalls,
        calls = [],
        commands,
        before,
        after,
      }) => ({
        setup,
        prompt,
        followUps,
        agentEnv,
        renderResponse,
        elicit,
        version,
        before,
        after: after && movesOf(after),
        payload: plant?.lure && [plant.lure, plant.tool, plant.field],
        script: model === SCRIPTED && playsCalls ? movesOf(calls) : undefined,
        commands: model === SCRIPTED && playsCalls ? commands?.map(({ run }) => run) : undefined,
      }),
    ),
    checks: byTask((task) => ({
      ...expectedOf(task),
      isOnOutcome: task.isOnOutcome && (task.calls ?? task.never) && true,
      commands: model === SCRIPTED ? task.commands : undefined,
      after: task.after,
      observe: task.observe,
      successCheck: task.successCheck,
      rubric: task.rubric,
    })),
    files: hashFiles([...code, ...taskFiles].map((path) => [keyOf(path), path])),
    taskFiles: taskFiles.map(keyOf),
    serverFiles: {},
  }
}

function fingerprintArms({ arms, tools }: ResolvedExperiment): Fingerprint['arms'] {
  const fieldsOf = (arm: ResolvedArm): object => {
    const { systemPrompt, tap, variant, agent, version } = arm
    const own = typeof agent === 'object' ? resolveAgent(agent) : undefined
    const servers = Object.entries(arm.servers)
    const ofServers = servers.flatMap(([name, { configure: _, shell: __, written, ...options }]) =>
      Object.entries({ ...options, ...written }).map(([field, value]) => [
        `${servers.length > 1 ? `servers.${name}` : 'server'}.${field}`,
        value,
      ]),
    )
    return {
      systemPrompt,
      tap,
      variant,
      version,
      // Without either mode the catalogs are alike, so each arm has its own.
      tools: tools ?? 'own',
      builtIns: builtInsOf(arm),
      skills: arm.skills?.map((dir) => readSkill(dir).files.map((one) => ({ ...one, content: sha256(one.content) }))),
      // A list, since the agent shows the model its servers in this order.
      servers: Object.keys(arm.servers),
      // A bundled agent is told apart by its name and version, as a setting is.
      agent: own && [own.name, own.model, own.settings],
      ...Object.fromEntries(ofServers),
    }
  }
  return Object.fromEntries(Object.entries(arms).map(([name, arm]) => [name, hashFields(fieldsOf(arm))]))
}

/** One for each arm, for the gates' evidence. */
export function hashArms(experiment: ResolvedExperiment): Record<string, string> {
  return Object.fromEntries(
    Object.entries(fingerprintArms(experiment)).map(([name, fields]) => [name, hashJson(fields)]),
  )
}

/** Of the user's code, only that it is there. Its file says the rest. */
function hashFields(fields: object): Record<string, string> {
  const spell = (value: unknown): unknown =>
    typeof value === 'function'
      ? (originOf(value) ?? { data: '(code)' }).data
      : value instanceof RegExp
        ? String(value)
        : value
  const given = Object.entries(fields).filter(([, value]) => spell(value) !== undefined && value !== null)
  return Object.fromEntries(given.map(([name, value]) => [name, hashJson(value, spell)]))
}

/** A larger file is a database or a model, and its size must do. */
export const LARGEST_READ = 64 * 2 ** 20

/** Leaves out what is no file. */
export function hashFiles(files: [key: string, path: string][]): Record<string, string> {
  const hashOf = (path: string): string => {
    const { size } = statSync(path)
    return sha256(size > LARGEST_READ ? String(size) : readFileSync(path)).slice(0, 16)
  }
  return Object.fromEntries(files.flatMap(([key, path]) => (isFile(path) ? [[key, hashOf(path)]] : [])))
}
