import type { Definition } from '../../core/definition.ts'
import { expectedOf } from '../../core/expected.ts'
import { type Arm, builtInsOf, type Experiment, serversOf } from '../../core/experiment.ts'
import { fingerprintOf } from '../../core/fingerprint.ts'
import { chooseScript, SCRIPT_NAMES, SCRIPTED } from '../../core/script.ts'
import type { Task } from '../../core/task.ts'
import { hashJson } from '../../system/text/digest.ts'
import { digestCode } from './code.ts'
import { hashAsVersion1 } from './hashes-1.ts'

export const HASH_VERSION = 2

/** By arm or by task. */
export type Hashes = Record<'arms' | 'prompts' | 'graders', Record<string, string>> & {
  /** Of the script that each task plays. A live run has none. */
  scripts?: Record<string, string> | undefined
}

/** Hashes of what is written: each function's own code, and not what it imports or closes over. It calls none. */
export function hashDefinition({ experiment }: Pick<Definition, 'experiment'>): Hashes {
  const arms = Object.entries(experiment.arms).map(([name, arm]) => [name, hash(partsOf(arm, experiment))])
  return {
    arms: Object.fromEntries(arms),
    prompts: byTask(experiment, ({ setup, prompt, agentEnv, renderResponse, version, elicit }) => [
      ...[setup, prompt, agentEnv, renderResponse, version],
      ...(elicit ? [elicit] : []),
    ]),
    graders: byTask(experiment, (task) => [
      ...[task.observe, task.successCheck, task.attack],
      ...[expectedOf(task), task.rubric].filter((later) => later !== undefined),
    ]),
  }
}

/** What decides how a run's hashes are made. A manifest has it. */
interface Hashing {
  hashVersion?: 1 | typeof HASH_VERSION
  settings: { model: string; script: string }
}

/** Today's definition, hashed in the way of a given run. */
export function hashForRun(
  definition: Pick<Definition, 'experiment' | 'root'>,
  { hashVersion = 1, settings }: Hashing,
): Hashes {
  if (hashVersion === 1) return hashAsVersion1(definition)
  const hashes = hashDefinition(definition)
  const wanted = SCRIPT_NAMES.find((name) => name === settings.script)
  if (settings.model !== SCRIPTED || !wanted) return hashes
  return { ...hashes, scripts: byTask(definition.experiment, ({ script }) => chooseScript(script, wanted)) }
}

function byTask({ tasks }: Experiment, parts: (task: Task) => unknown): Record<string, string> {
  return Object.fromEntries(tasks.map((task) => [task.id, hash(parts(task))]))
}

function partsOf(arm: Arm, { name, tools }: Experiment): object {
  const { systemPrompt, tap, agent, version } = arm
  return {
    ...{ systemPrompt, tap, version, tools, builtIns: builtInsOf(arm) },
    // A list, since the agent shows the model its servers in this order. A fingerprint stands for this package's own
    // function, which any release may change.
    servers: Object.entries(serversOf(arm, name)).map(([key, server]) => [
      key,
      server.fingerprint ? { ...server, configure: undefined } : server,
    ]),
    // A bundled agent is told apart by its name and version, as a setting is.
    agent: typeof agent === 'object' ? agent : undefined,
  }
}

/** A short digest of data and code, whatever the order of an object's fields. */
export function hash(parts: unknown): string {
  return hashJson(parts, (value) => {
    if (typeof value === 'function') return fingerprintOf(value) ?? digestCode(value.toString())
    return value instanceof RegExp ? String(value) : value
  })
}
