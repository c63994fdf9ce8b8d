import { AGENT_NAMES } from '../core/agent.ts'
import type { TrialKey } from '../core/record.ts'
import { SCRIPTED } from '../core/script.ts'
import type { RunRequest } from '../core/settings.ts'
import { ARMS_OWN } from '../core/settings.ts'
import { FLAGS, variableOf } from '../load/request.ts'
import type { Manifest } from '../store/manifest.ts'
import { escapeRegExp, shellWord } from '../system/text/escape.ts'
import { isObject } from '../system/text/json.ts'

export function caseName({ taskId, arm, trialN }: TrialKey): string {
  return `${taskId} on ${arm} #${trialN}`
}

/** How a run was started. */
type Start = Pick<Manifest, 'experiment' | 'definition' | 'startedBy'>

type Asked = { [Field in keyof RunRequest]?: RunRequest[Field] | string | null }

/** The command that asks for this, in the way that the run was started. `filters` are Vitest's own. */
export function runCommand(
  { experiment, definition, startedBy }: Start,
  { choices, shard, ...asked }: Asked,
  filters: string[] = [],
): string {
  const given = Object.entries({ ...asked, shard: isObject(shard) ? `${shard.index}/${shard.count}` : shard })
    .filter(([, value]) => value !== undefined && value !== null && value !== false)
    .map(([field, value]) => ({ field, text: value === true ? '1' : String(value) }))
  const isFlag = ({ field }: { field: string }): boolean => startedBy === 'run' && FLAGS.some((flag) => flag === field)
  const variables = [
    ...Object.entries(choices ?? {}),
    ...given.filter((one) => !isFlag(one)).map(({ field, text }) => [variableOf(field), text]),
  ]
  const flags = given.filter(isFlag).flatMap(({ field, text }) => (field === 'live' ? '--live' : [`--${field}`, text]))
  const words =
    startedBy === 'run'
      ? ['vitest-trials', 'run', definition, ...flags]
      : ['vitest', 'run', '--project', experiment, ...filters]
  return [
    ...variables.map(([name, text = '']) => `${name}=${shellWord(text)}`).sort(),
    'npx',
    ...words.map(shellWord),
  ].join(' ')
}

type Repeated = Omit<Manifest['settings'], 'n' | 'budgetUsd' | 'tasks' | 'judge' | 'timeoutS'> & {
  timeoutS?: number | null
}

/** Runs one trial again, in a new run with the same seed. */
export function repeatCommand(run: Start & { settings: Repeated }, trial: TrialKey, agent: string | null): string {
  const { choices, replay, seed, model, script, toolSearch, timeoutS, startTimeoutS, callTimeoutS, lifetime } =
    run.settings
  const { arm, taskId, trialN } = trial
  // Of one task's first N blocks, the last share of N is the last block.
  const selection = { arms: arm, tasks: taskId, shard: trialN > 1 ? `${trialN}/${trialN}` : undefined }
  const asked = {
    choices,
    replay,
    seed,
    script,
    toolSearch,
    timeoutS,
    startTimeoutS,
    callTimeoutS,
    lifetime,
    ...(model === ARMS_OWN ? { live: true } : { model }),
    // An agent of the user's own is set on its arm.
    agent: AGENT_NAMES.find((name) => name === agent && name !== 'claude-code'),
    n: trialN,
    trialBudgetUsd: model === SCRIPTED ? undefined : run.settings.trialBudgetUsd,
    ...(run.startedBy === 'run' && selection),
  }
  return runCommand(run, asked, ['-t', `^${escapeRegExp(caseName(trial))}$`])
}
