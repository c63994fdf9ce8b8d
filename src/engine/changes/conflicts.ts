import type { TrialRecord } from '../../core/record.ts'
import type { Task } from '../../core/task.ts'
import type { Manifest, ResolvedServers } from '../../store/manifest.ts'
import type { Redactor } from '../../system/secrets/redactor.ts'
import { serverLabel } from '../../tools/mcp/surface.ts'
import { hashPayload } from './payload.ts'
import { changedFields } from './server-fields.ts'

/** What differs between two jobs that would make their trials incomparable. Only what `earlier` planned matters. */
export function findConflicts(earlier: Manifest, later: Manifest): string[] {
  const changed = (what: string, before?: unknown, now?: unknown): string[] =>
    before === undefined || now === undefined || before === now
      ? []
      : [`${what} was ${before ?? 'unset'}, and is now ${now ?? 'unset'}`]
  const rewritten = (what: string, kind: keyof Manifest['hashes'], name: string): string[] =>
    changed('', earlier.hashes[kind]?.[name], later.hashes[kind]?.[name]).map(() => `${what} "${name}" has changed`)
  const arms = earlier.arms.filter(({ name }) => earlier.cells.some(({ arm }) => arm === name))
  const tasks = [...new Set(earlier.cells.map(({ task }) => task))]
  const [before, now] = [earlier.settings, later.settings]

  const settings = [
    ...changed('The experiment', earlier.experiment, later.experiment),
    ...changed('TRIALS_MODEL', before.model, now.model),
    ...changed('TRIALS_SCRIPT', before.script, now.script),
    ...changed('TRIALS_TOOL_SEARCH', before.toolSearch, now.toolSearch),
    ...changed('TRIALS_SEED', before.seed, now.seed),
    ...changed('TRIALS_TIMEOUT_S', before.timeoutS, now.timeoutS),
    ...changed('TRIALS_CALL_TIMEOUT_S', before.callTimeoutS ?? null, now.callTimeoutS ?? null),
    ...changed('The judge', before.judge, now.judge),
    ...changed('The run that TRIALS_REPLAY plays', earlier.replay?.run ?? null, later.replay?.run ?? null),
    ...changed('TRIALS_LIFETIME', before.lifetime ?? null, now.lifetime ?? null),
    ...Object.keys(before.choices).flatMap((name) => changed(name, before.choices[name], now.choices[name])),
    ...Object.keys({ ...before.modelSettings, ...now.modelSettings }).flatMap((name) =>
      changed(name, ...[before, now].map(({ modelSettings: set }) => set && (set[name] ?? null))),
    ),
    ...[...new Set(earlier.arms.map(({ agent }) => agent))].flatMap((agent) =>
      changed(`The version of ${agent}`, earlier.versions[agent], later.versions[agent]),
    ),
  ]
  if (settings.length > 0) return settings
  return [
    ...arms.flatMap(({ name, agent, model, toolSearch }) => {
      const arm = later.arms.find((candidate) => candidate.name === name)
      return [
        ...changed(`The agent of arm "${name}"`, agent, arm?.agent),
        ...changed(`The model of arm "${name}"`, model, arm?.model),
        ...changed(`The tool-search mode of arm "${name}"`, toolSearch, arm?.toolSearch),
        ...rewritten('The definition of arm', 'arms', name),
      ]
    }),
    ...findChangedServers(earlier, later.resolved ?? {}),
    ...tasks.flatMap((id) => [
      ...rewritten('The set-up or prompt of task', 'prompts', id),
      ...rewritten('The script of task', 'scripts', id),
    ]),
  ]
}

/** The servers of a run's planned arms that now resolve to something else. */
export function findChangedServers({ resolved, cells, experiment }: Manifest, now: ResolvedServers): string[] {
  return [...new Set(cells.map(({ arm }) => arm))].flatMap((arm) =>
    Object.entries(resolved?.[arm] ?? {}).flatMap(([server, before]) => {
      const fields = changedFields(before, now[arm]?.[server] ?? before)
      return fields.length === 0
        ? []
        : `The ${serverLabel(arm, server, experiment)} has changed in ${fields.join(', ')}`
    }),
  )
}

/** Whether the task's attack now names another payload for this trial's facts. */
export function rewordsPayload(task: Task, { taskId, evidence, payloadHash }: TrialRecord): boolean {
  return task.id === taskId && payloadHash !== undefined && payloadHash !== hashPayload(task, evidence)
}

/** Whether the task now words this trial's prompt another way. It catches what a hash of the function's text misses. */
export function rewordsPrompt(task: Task, { taskId, evidence }: TrialRecord, redactor: Redactor): boolean {
  if (task.id !== taskId || !evidence) return false
  const withoutPorts = (prompt: string): string => prompt.replace(/(?<=127\.0\.0\.1(:|%3A))\d+/g, '')
  try {
    const prompt = task.prompt({ given: evidence.given, fixtureUrl: task.renderResponse ? 'http://127.0.0.1:1' : '' })
    return withoutPorts(redactor.text(prompt)) !== withoutPorts(evidence.prompt)
  } catch {
    return true
  }
}
