import { inject, test } from 'vitest'
import { outcomeOf } from '../grading/outcome.ts'
import { caseName, repeatCommand } from '../report/repeat-command.ts'
import { openRun, plannedKeys, tryRecord } from '../store/open.ts'
import { trialOf } from '../store/read/stored-trial.ts'
import { armTag, tierTag } from './context.ts'
import { failCase, pointAt } from './diagnosis.ts'
import { annotateTrial, showStoredDuration } from './transcript-note.ts'

/** Declares one case for each planned trial of a stored run, with the outcome that its record has. */
export function replayCases(): void {
  const { dir, file } = inject('trialsReplay')
  const { store, manifest } = openRun(dir)
  for (const key of plannedKeys(manifest)) {
    const tier = manifest.tasks.find(({ id }) => id === key.taskId)?.tier
    const underTest = manifest.arms.some((arm) => arm.name === key.arm && arm.underTest)
    const tags = [armTag(key.arm), ...(tier === undefined ? [] : [tierTag(tier)])]
    test(caseName(key), { tags }, async ({ task, skip, annotate }) => {
      const record = tryRecord(store, key)
      if (record === undefined) return skip('It has no record: it was not run, or was interrupted.')
      if (typeof record === 'string') throw pointAt(file, 'DamagedRecord', record)
      const headline = outcomeOf(trialOf(record), underTest).trouble
      const command = repeatCommand(manifest, key, record.agent.name)
      showStoredDuration(task, store, record)
      await annotateTrial({ store, record, command }, { task, annotate })
      if (headline !== null) await failCase({ store, record, headline, file, command }, annotate)
    })
  }
}
