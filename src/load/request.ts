import { z } from 'zod'
import { AGENT_NAMES } from '../core/agent.ts'
import { defaultsShape, idSchema, oneOf } from '../core/fields.ts'
import type { ResolvedExperiment } from '../core/resolved.ts'
import { SCRIPTED } from '../core/script.ts'
import type { RunRequest } from '../core/settings.ts'
import { UsageError } from '../system/errors.ts'
import type { Environment } from '../system/process/environment.ts'
import { refuseNearMisses } from './setting-names.ts'
import { settle } from './settings.ts'

const shape = defaultsShape
const text = z.string()
const keyword = <T>(schema: z.ZodType<T>): z.ZodType<T> => text.toLowerCase().pipe(schema as z.ZodType<T, string>)
const number = (schema: z.ZodNumber): z.ZodType<number> =>
  z.preprocess((given: string) => (/^\d+(\.\d+)?$/.test(given) ? Number(given) : given), schema)
// A comma inside braces is part of a glob.
const list = text.transform((given) => [...(given.match(/(?:\{[^}]*\}|[^\s,])+/g) ?? [])])

type Field = Exclude<keyof RunRequest, 'choices'>

/** How each setting is read from its text. */
const READERS: { [Name in Field]: z.ZodType<RunRequest[Name]> } = {
  run: idSchema,
  out: text,
  seed: text,
  n: number(shape.n),
  arms: list,
  tasks: list,
  tiers: list,
  shard: text
    .transform((given) => /^(\d+)\s*\/\s*(\d+)$/.exec(given) ?? [])
    .transform(([, index, count]) => ({ index: Number(index), count: Number(count) }))
    .refine(({ index, count }) => index >= 1 && index <= count, 'Expected INDEX/COUNT, from 1/COUNT to COUNT/COUNT'),
  overlap: text,
  replay: text,
  resume: keyword(oneOf(['edited'])),
  model: shape.model.transform((model) => (model.toLowerCase() === SCRIPTED ? SCRIPTED : model)),
  live: z.stringbool('Expected 1 or 0'),
  agent: keyword(oneOf(AGENT_NAMES)),
  judgeAgent: keyword(oneOf(AGENT_NAMES)),
  judgeModel: shape.model,
  script: keyword(shape.script),
  toolSearch: keyword(shape.toolSearch),
  concurrency: number(shape.concurrency),
  lifetime: keyword(oneOf(['run', 'trial'])),
  timeoutS: number(shape.timeoutS),
  startTimeoutS: number(shape.timeoutS),
  callTimeoutS: number(shape.timeoutS),
  budgetUsd: number(shape.budgetUsd),
  trialBudgetUsd: number(shape.trialBudgetUsd),
  budgetTokens: number(shape.budgetTokens),
  retries: number(shape.retries),
  failOn: keyword(shape.failOn),
}

const FIELDS = Object.keys(READERS) as Field[]

/** The settings that commands take as flags, in their variables' place. */
export const FLAGS = ['model', 'live', 'agent', 'n', 'tasks', 'arms', 'run', 'out'] as const

export type Flags = { [Name in (typeof FLAGS)[number]]?: string | boolean }

export function variableOf(field: string): string {
  return `TRIALS_${field.replace(/[A-Z]/g, '_$&').toUpperCase()}`
}

export const SETTING_NAMES = FIELDS.map(variableOf)

/** Reads the `TRIALS_*` variables, the experiment's `choices` and a command's flags. It throws on a bad one. */
export function readSettings(experiment: ResolvedExperiment, env: Environment, flags: Flags = {}): RunRequest {
  const labelOf = (field: Field): string => (field in flags ? `--${field}` : variableOf(field))
  const request: RunRequest = {}
  for (const field of FIELDS) {
    const given = String(Reflect.get(flags, field) ?? env[variableOf(field)] ?? '').trim()
    // An unset shell variable after --tasks must not select every task.
    if (given === '' && field in flags) throw new UsageError(`--${field} is empty. Give it a value, or leave it out.`)
    if (given === '') continue
    const { data, error } = READERS[field].safeParse(given)
    if (error) throw new UsageError(`${labelOf(field)} is ${JSON.stringify(given)}. ${error.issues[0]?.message}.`)
    Object.assign(request, { [field]: data })
  }
  if (request.live && request.model === SCRIPTED) {
    if (!flags.live === !flags.model)
      throw new UsageError(`${labelOf('live')} asks for live models, and ${labelOf('model')} for none. Leave one out.`)
    delete request[flags.live ? 'model' : 'live']
  }
  const chosen = Object.keys(experiment.choices ?? {}).flatMap((name) =>
    env[name]?.trim() ? [[name, env[name].trim()]] : [],
  )
  request.choices = Object.fromEntries(chosen)
  const { model } = settle(experiment, request, labelOf)
  refuseNearMisses(env, experiment, model !== SCRIPTED, SETTING_NAMES)
  return request
}
