import type { StoredRun } from '../store/read/run.ts'
import { listSome, plural } from '../system/text/format.ts'

/** What a scripted run left out, since it takes a model; or a live one, since its arms differ in kind. */
export interface Unchecked {
  /** The tasks with nothing to play. */
  skippedTasks: string[]
  notChecked: { task: string; checks: string[] }[]
}

export function findUnchecked({ manifest, tasks, cells }: StoredRun): Unchecked {
  const byTask = new Map(tasks.map(({ id }) => [id, new Set<string>()]))
  for (const { task, completed } of cells) {
    for (const check of completed.flatMap(({ notChecked = [] }) => notChecked)) byTask.get(task)?.add(check)
  }
  return {
    skippedTasks: manifest?.settings.skipped ?? [],
    notChecked: [...byTask].flatMap(([task, checks]) => (checks.size === 0 ? [] : { task, checks: [...checks] })),
  }
}

export function describeUnchecked({ skippedTasks, notChecked }: Unchecked, scripted: boolean): string[] {
  const why = scripted ? 'only a model could pass or fail' : 'name tools that not every arm has'
  const checks = notChecked.flatMap((task) => task.checks)
  return [
    checks.length > 0 &&
      `Not checked: ${plural(checks.length, 'check')} in ${plural(notChecked.length, 'task')}, which ${why} (${listSome([...new Set(checks)], 2)}). A pass here says nothing of those.`,
    skippedTasks.length > 0 &&
      `Skipped: ${plural(skippedTasks.length, 'task')} with no script and no calls to play (${listSome(skippedTasks)}).`,
  ].filter((line) => line !== false)
}
