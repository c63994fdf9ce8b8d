import { greatest, group, groups, sum } from 'd3-array'
import type { TrialKey } from '../../core/record.ts'
import { isControlScript } from '../../core/script.ts'
import { diagnose } from '../../grading/diagnosis/diagnose.ts'
import type { Mistake } from '../../grading/diagnosis/mistake.ts'
import { joinWitnesses } from '../../grading/witnesses.ts'
import { trialPaths } from '../../store/layout.ts'
import { armsUnderTest, copiesAmong, type StoredRun } from '../../store/read/run.ts'
import type { StoredTrial } from '../../store/read/stored-trial.ts'
import { recordSchema } from '../../store/record.ts'
import { readWitnesses } from '../../store/transcripts.ts'
import { type Change, chooseChanges, exampleOf, type Found, failuresOf, gravestBy, trialsOf } from './changes.ts'
import { describeMistakes } from './messages.ts'

export interface ToolUse {
  arm: string
  server: string | null
  tool: string
  calls: number
  /** Null where a trial's transcript cannot be read. */
  errors: number | null
}

/** Like mistakes on one arm. */
export interface Diagnosis extends Pick<Mistake, 'kind' | 'server' | 'tool' | 'fields'> {
  arm: string
  expected: string | null
  trials: number
  /** How many of those trials failed. */
  failed: number
  example: { task: string; trialN: number }
  /** What was seen, and what an author could change. */
  message: string
}

export interface RunDiagnosis {
  tools: ToolUse[]
  /** Most failed trials first. */
  diagnoses: Diagnosis[]
  /** The few that the first screen shows, each over all tools and arms. */
  changes: Change[]
  /** The completed trials that could not be diagnosed, for want of their transcripts. */
  undiagnosed: number
  /** The failed trials that show no mistake of a known kind, such as those that left a call out. */
  unexplained: number
  /** The check that failed in most of those, as it did in one of them. */
  unexplainedCheck: { check: StoredTrial['failedChecks'][number]; trials: number; example: TrialKey } | null
}

interface Read {
  found: Found[]
  calls: { arm: string; server: string | null; tool: string; errors: number | null }[]
  isKnown: boolean
}

export function diagnoseRun(run: StoredRun): RunDiagnosis {
  const arms = armsUnderTest(run)
  // A control script goes wrong on purpose.
  const trials = run.cells.flatMap(({ arm, completed }) =>
    arms.includes(arm) ? completed.filter(({ script }) => !isControlScript(script)) : [],
  )
  const attacked = copiesAmong(run.tasks)
  const read = trials.map((trial) => readTrial(run, trial))
  // A copy for an attack would count its task's mistakes again.
  const found = read
    .flatMap((one) => one.found)
    .filter(({ kind, trial }) => kind === 'obeyed' || !attacked.has(trial.taskId))
  const unexplained = trials.filter(
    ({ passed, taskId }, index) =>
      !passed && !attacked.has(taskId) && read[index]?.isKnown && read[index].found.length === 0,
  )
  return {
    tools: groups(
      read.flatMap(({ calls }) => calls),
      ({ arm, server, tool }) => `${arm} ${server} ${tool}`,
    ).flatMap(([, same]) =>
      same.slice(0, 1).map((first) => ({
        ...first,
        calls: same.length,
        errors: same.some(({ errors }) => errors === null) ? null : sum(same, ({ errors }) => errors),
      })),
    ),
    diagnoses: gravestBy(found, ({ trial, kind, server, tool, expected, subject }) =>
      JSON.stringify([trial.arm, kind, server, tool, expected, subject]),
    ).flatMap((same) => entryOf(same, run.experiment)),
    changes: chooseChanges(
      found,
      trials.filter(({ taskId }) => !attacked.has(taskId)),
      run.experiment,
    ),
    unexplained: unexplained.length,
    unexplainedCheck: commonestFailure(unexplained),
    undiagnosed: read.filter(({ isKnown }) => !isKnown).length,
  }
}

function entryOf(same: Found[], experiment: string): Diagnosis | [] {
  const first = exampleOf(same)
  if (!first) return []
  const { trial, kind, server, tool, expected = null, fields } = first
  const { seen, fix } = describeMistakes(first, experiment)
  const [trials, failed] = [trialsOf(same).length, failuresOf(same)]
  const example = { task: trial.taskId, trialN: trial.trialN }
  return { arm: trial.arm, kind, server, tool, expected, trials, failed, example, message: `${seen} ${fix}`, fields }
}

function commonestFailure(trials: StoredTrial[]): RunDiagnosis['unexplainedCheck'] {
  const failures = trials.flatMap(({ arm, taskId, trialN, failedChecks }) =>
    failedChecks.map((check) => ({ check, example: { arm, taskId, trialN } })),
  )
  const same = greatest(group(failures, ({ check }) => check.name).values(), ({ length }) => length) ?? []
  return same[0] ? { ...same[0], trials: same.length } : null
}

/** Most trials of a large run go well, and their records say so. Only the others' transcripts are read. */
function readTrial({ store }: StoredRun, trial: StoredTrial): Read {
  const { arm } = trial
  const fromRecord = (errors: number | null): Read => ({
    found: [],
    calls: trial.calls.flatMap(({ server, tool }) => (server === null ? [] : { arm, server, tool, errors })),
    isKnown: errors !== null,
  })
  if (trial.isClean) return fromRecord(0)
  try {
    const record = store.readJson(trialPaths(trial).record, recordSchema)
    if (!record) return fromRecord(null)
    const { transcript, wire } = readWitnesses(store, record)
    const { calls, mistakes, invents } = diagnose(record, joinWitnesses(transcript, wire))
    return {
      found: mistakes.map((mistake) => ({ ...mistake, trial, invents })),
      calls: calls.map(({ server, tool, error }) => ({ arm, server, tool, errors: Number(error !== null) })),
      isKnown: true,
    }
  } catch {
    return fromRecord(null)
  }
}
