import { availableParallelism } from 'node:os'
import picomatch from 'picomatch'
import { z } from 'zod'
import { AGENT_NAMES } from '../core/agent.ts'
import type { Experiment } from '../core/experiment.ts'
import { defaultsShape, idSchema, oneOf } from '../core/fields.ts'
import { SCRIPTED } from '../core/script.ts'
import type { Settings } from '../core/settings.ts'
import { UsageError } from '../system/errors.ts'
import type { Environment } from '../system/process/environment.ts'
import { listSome } from '../system/text/format.ts'
import { refuseNearMisses, type SettingName } from './setting-names.ts'

const shardSchema = z
  .string()
  .transform((text) => /^(\d+)\s*\/\s*(\d+)$/.exec(text) ?? [])
  .transform(([, index, count]) => ({ index: Number(index), count: Number(count) }))
  .refine(({ index, count }) => index >= 1 && index <= count, 'Expected INDEX/COUNT, from 1/COUNT to COUNT/COUNT')

const asNumber = (text: string): unknown => (/^\d+(\.\d+)?$/.test(text) ? Number(text) : text)
const asLowerCase = (text: string): string => text.toLowerCase()

/** Reads the `TRIALS_*` settings. `fallbackRun` names the run when `TRIALS_RUN` does not. */
export function readSettings(experiment: Experiment, env: Environment, fallbackRun: string): Settings {
  const variable = (name: string): string | undefined => env[name]?.trim() || undefined
  const text: (name: SettingName) => string | undefined = variable
  const read = <T>(name: SettingName, schema: z.ZodType<T>, convert?: (text: string) => unknown): T | undefined => {
    const value = text(name)
    if (value === undefined) return undefined
    const parsed = schema.safeParse(convert ? convert(value) : value)
    if (parsed.success) return parsed.data
    throw new UsageError(`${name} is ${JSON.stringify(value)}. ${parsed.error.issues[0]?.message}.`)
  }
  const list = (name: SettingName, known: string[]): string[] => {
    const wanted = text(name)
      // A comma inside braces is part of a glob.
      ?.match(/(?:\{[^}]*\}|[^\s,])+/g)
      ?.flatMap((item) => (/[*?[{]/.test(item) ? matchGlob(name, item, known) : choose(name, item, known)))
    return known.filter((item) => wanted?.includes(item) ?? true)
  }

  const { defaults = {}, tasks } = experiment
  const shape = defaultsShape
  const run = read('TRIALS_RUN', idSchema) ?? fallbackRun
  const model = read('TRIALS_MODEL', shape.model) ?? defaults.model ?? SCRIPTED
  refuseNearMisses(env, experiment, model.toLowerCase() !== SCRIPTED)
  const budgetUsd = read('TRIALS_BUDGET_USD', shape.budgetUsd, asNumber) ?? defaults.budgetUsd ?? 10
  return {
    run,
    seed: text('TRIALS_SEED') ?? defaults.seed ?? run,
    out: text('TRIALS_OUT') ?? null,
    n: read('TRIALS_N', shape.n, asNumber) ?? defaults.n ?? 5,
    arms: list('TRIALS_ARMS', Object.keys(experiment.arms)),
    tasks: list(
      'TRIALS_TASKS',
      tasks.map(({ id }) => id),
    ),
    tiers: list('TRIALS_TIERS', [...new Set(tasks.map(({ tier }) => String(tier)))]).map(Number),
    model: model.toLowerCase() === SCRIPTED ? SCRIPTED : model,
    script: read('TRIALS_SCRIPT', shape.script, asLowerCase) ?? defaults.script ?? 'careful',
    toolSearch: read('TRIALS_TOOL_SEARCH', shape.toolSearch, asLowerCase) ?? defaults.toolSearch ?? 'false',
    concurrency:
      read('TRIALS_CONCURRENCY', shape.concurrency, asNumber) ??
      defaults.concurrency ??
      Math.min(availableParallelism(), 4),
    shard: read('TRIALS_SHARD', shardSchema) ?? { index: 1, count: 1 },
    overlap: text('TRIALS_OVERLAP') ?? null,
    timeoutS: read('TRIALS_TIMEOUT_S', shape.timeoutS, asNumber) ?? defaults.timeoutS ?? null,
    startTimeoutS: read('TRIALS_START_TIMEOUT_S', shape.timeoutS, asNumber) ?? null,
    callTimeoutS: read('TRIALS_CALL_TIMEOUT_S', shape.timeoutS, asNumber) ?? null,
    budgetUsd,
    trialBudgetUsd: Math.min(
      budgetUsd,
      read('TRIALS_TRIAL_BUDGET_USD', shape.trialBudgetUsd, asNumber) ?? defaults.trialBudgetUsd ?? 2,
    ),
    budgetTokens: read('TRIALS_BUDGET_TOKENS', shape.budgetTokens, asNumber) ?? defaults.budgetTokens ?? 10_000_000,
    retries: read('TRIALS_RETRIES', shape.retries, asNumber) ?? defaults.retries ?? 2,
    failOn: read('TRIALS_FAIL_ON', shape.failOn, asLowerCase) ?? defaults.failOn ?? 'failure',
    lifetime: read('TRIALS_LIFETIME', oneOf(['trial']), asLowerCase) ?? null,
    agent: read('TRIALS_AGENT', oneOf(AGENT_NAMES), asLowerCase) ?? 'claude-code',
    judge: {
      agent: read('TRIALS_JUDGE_AGENT', oneOf(AGENT_NAMES), asLowerCase),
      model: read('TRIALS_JUDGE_MODEL', shape.model),
    },
    replay: text('TRIALS_REPLAY') ?? null,
    choices: Object.fromEntries(
      Object.entries(experiment.choices ?? {}).map(([name, known]) => [
        name,
        choose(name, variable(name) ?? known[0] ?? '', known),
      ]),
    ),
  }
}

function matchGlob(name: string, glob: string, known: string[]): string[] {
  const isMatch = picomatch(glob, { nocase: true })
  const matches = known.filter((item) => isMatch(item))
  if (matches.length > 0) return matches
  throw new UsageError(
    `${name} has the glob ${JSON.stringify(glob)}, which matches nothing. Choose from: ${listSome(known, 50)}`,
  )
}

function choose(name: string, wanted: string, known: string[]): string {
  const match = known.find((item) => item.toLowerCase() === wanted.toLowerCase())
  if (match !== undefined) return match
  throw new UsageError(`${name} names ${JSON.stringify(wanted)}, which is unknown. Choose from: ${known.join(', ')}`)
}

/** A run name that sorts by time. */
export function timestampName(): string {
  return new Date().toISOString().replace(/[:.]/g, '-')
}
