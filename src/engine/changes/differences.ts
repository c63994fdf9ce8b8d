import { dirname, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { variableOf } from '../../load/request.ts'
import type { Manifest } from '../../store/manifest.ts'
import { whyIncomparable } from '../../store/older/manifest.ts'
import { hashJson } from '../../system/text/digest.ts'
import { serverLabel } from '../../tools/mcp/surface.ts'

/** One thing in which two jobs differ, or a run and today's experiment. */
export interface Difference {
  /** A regrade can make up for `checks`. A `file` was edited, and nobody knows to what effect. */
  kind: 'setting' | 'definition' | 'checks' | 'file'
  /** Begins a sentence. */
  subject: string
  /** Within the subject. */
  fields: string[]
  /** The values of a setting, and else hashes. */
  before: string | null
  after: string | null
  /** For a difference of one task. */
  task?: string
}

/** Null is a value that varies from job to job. */
type Fields = Record<string, string | null>

/** The one comparison of two manifests. Only the arms and tasks in the cells of `earlier` matter. */
export function findDifferences(earlier: Manifest, later: Manifest): Difference[] {
  const arms = [...new Set(earlier.cells.map(({ arm }) => arm))]
  const tasks = [...new Set(earlier.cells.map(({ task }) => task))]
  const [was, now] = [settingsOf(earlier, arms), settingsOf(later, arms)]
  const settings = [
    ...[...was]
      .filter(([subject, before]) => before !== undefined && ![undefined, before].includes(now.get(subject)))
      .map(([subject, before]) => changedSetting(subject, before, now.get(subject))),
    ...compareModelSettings(earlier, later),
  ]
  if (whyIncomparable(earlier, later) !== null) return settings

  const [old, fresh] = [earlier.fingerprint, later.fingerprint]
  const ofArms = arms.flatMap((arm) => {
    const written = compare('definition', `Arm "${arm}"`, old.arms[arm], fresh.arms[arm])
    if (written.length > 0) return written
    return Object.entries(earlier.resolved?.[arm] ?? {}).flatMap(([server, fields]) =>
      compare(
        'definition',
        `The ${serverLabel(arm, server, earlier.experiment)}`,
        fields,
        later.resolved?.[arm]?.[server],
      ),
    )
  })
  const ofTasks = tasks.flatMap((task) =>
    [
      ...compare('definition', `Task "${task}"`, old.tasks[task], fresh.tasks[task]),
      ...compare('checks', `The grader of task "${task}"`, old.checks[task], fresh.checks[task]),
    ].map((difference) => ({ ...difference, task })),
  )
  // All that a task file says is data. Where that differs, it accounts for the edit, and has been judged field by field.
  const isAccountedFor = !isDeepStrictEqual([old.tasks, old.checks], [fresh.tasks, fresh.checks])
  const own = editedFiles(old.files, fresh.files)
    .filter(({ subject }) => !(isAccountedFor && fresh.taskFiles.includes(subject)))
    .map((edit) => ({
      ...edit,
      subject: edit.subject === '.' ? later.definition : join(dirname(later.definition), edit.subject),
    }))
  const named = arms
    .flatMap((arm) => editedFiles(old.serverFiles[arm], fresh.serverFiles[arm]))
    .filter(({ subject }) => ![old, fresh].some(({ serverOutputs }) => serverOutputs?.includes(subject)))
  const files = new Map([...own, ...named].map((edit) => [edit.subject, edit]))
  return [...settings, ...ofArms, ...ofTasks, ...files.values()]
}

export function describeDifference({ kind, subject, fields, before, after }: Difference): string {
  if (kind === 'setting') return `${subject} was ${before ?? 'unset'}, and is now ${after ?? 'unset'}`
  return kind === 'file' ? `${subject} has been edited` : `${subject} has changed in ${fields.join(', ')}`
}

/** Undefined is a value that is not known, as an agent's version before the gates. */
function settingsOf({ experiment, settings, replay, arms, versions }: Manifest, used: string[]): Map<string, unknown> {
  const { model, script, toolSearch, seed, timeoutS, callTimeoutS = null, lifetime = null } = settings
  const named = Object.entries({ model, script, toolSearch, seed, timeoutS, callTimeoutS, lifetime })
  // An arm's own value says nothing more than a setting that has changed for all arms.
  const own = (value: string, usual: string): string | null => (value === usual ? null : value)
  return new Map<string, unknown>([
    ['The experiment', experiment],
    ...named.map(([field, value]): [string, unknown] => [variableOf(field), value]),
    ['The judge', settings.judge],
    ['The run that TRIALS_REPLAY plays', replay?.run ?? null],
    ...Object.entries(settings.choices),
    ...arms.map(({ agent }): [string, unknown] => [`The version of ${agent}`, versions[agent]]),
    ...arms
      .filter(({ name }) => used.includes(name))
      .flatMap((arm): [string, unknown][] => [
        [`The agent of arm "${arm.name}"`, arm.agent],
        [`The model of arm "${arm.name}"`, own(arm.model, model)],
        [`The tool-search mode of arm "${arm.name}"`, own(arm.toolSearch, toolSearch)],
      ]),
  ])
}

function compareModelSettings(earlier: Manifest, later: Manifest): Difference[] {
  const [before, after] = [earlier.settings.modelSettings, later.settings.modelSettings]
  if (!before || !after) return []
  return changedFields(before, after).map((subject) => changedSetting(subject, before[subject], after[subject]))
}

function changedSetting(subject: string, before: unknown, after: unknown): Difference {
  return { kind: 'setting', subject, fields: [], before: before?.toString() ?? null, after: after?.toString() ?? null }
}

export function changedFields(before: Fields, after: Fields): string[] {
  return Object.keys({ ...before, ...after }).filter(
    (field) => before[field] !== null && after[field] !== null && before[field] !== after[field],
  )
}

function compare(
  kind: Difference['kind'],
  subject: string,
  before: Fields | undefined,
  after: Fields | undefined,
): Difference[] {
  const fields = before && after ? changedFields(before, after) : []
  return fields.length === 0 ? [] : [{ kind, subject, fields, before: hashJson(before), after: hashJson(after) }]
}

/** A file that only one has was named by something that both have, and that has changed. */
function editedFiles(before: Record<string, string> = {}, after: Record<string, string> = {}): Difference[] {
  return Object.entries(before).flatMap(([subject, hash]) =>
    (after[subject] ?? hash) === hash
      ? []
      : { kind: 'file', subject, fields: [], before: hash, after: after[subject] ?? null },
  )
}
