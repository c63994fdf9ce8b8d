import { builtInsOf, type Experiment } from './experiment.ts'
import { sha256 } from './seed.ts'

/**
 * Hashes of the definition's source, by arm and by task. They cover each function's own text, and not what it imports
 * or closes over.
 */
export function hashDefinition({
  arms,
  tasks,
  tools,
}: Experiment): Record<'arms' | 'prompts' | 'graders', Record<string, string>> {
  const byTask = (parts: (task: Experiment['tasks'][number]) => unknown[]): Record<string, string> =>
    Object.fromEntries(tasks.map((task) => [task.id, hash(parts(task))]))
  return {
    arms: Object.fromEntries(
      Object.entries(arms).map(([name, arm]) => [name, hash([arm.server, builtInsOf(arm), tools])]),
    ),
    prompts: byTask(({ setup, prompt, agentEnv, renderResponse }) => [setup, prompt, agentEnv, renderResponse]),
    graders: byTask(({ observe, successCheck, attack }) => [observe, successCheck, attack]),
  }
}

function hash(parts: unknown[]): string {
  return sha256(JSON.stringify(parts, (_, value) => (typeof value === 'function' ? sourceOf(value) : value))).slice(
    0,
    16,
  )
}

/** Vite rewrites imported names, with numbers that depend on the order of the imports and on who loaded the file. */
function sourceOf(code: { toString(): string }): string {
  return code
    .toString()
    .replace(/\(0, ?__vi(?:te_ssr)?_import_\d+__\.([\w$]+)\)/g, '$1')
    .replace(/__vi(?:te_ssr)?_import_\d+__\./g, '')
    .replace(/^[\t ]+|;$/gm, '')
}
