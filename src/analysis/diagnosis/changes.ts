import { groups, sum } from 'd3-array'
import type { TrialKey } from '../../core/record.ts'
import type { Mistake, MistakeKind } from '../../grading/diagnosis/mistake.ts'
import type { StoredTrial } from '../../store/read/stored-trial.ts'
import { formatCount, plural } from '../../system/text/format.ts'
import { joinSome, sentences } from '../wording.ts'
import { describeMistakes } from './messages.ts'

const MOST_CHANGES = 3

export interface Found extends Mistake {
  trial: StoredTrial
  invents: boolean
}

/** One kind of mistake, over all tools and arms. */
export interface Change {
  kind: MistakeKind
  /** How often it was seen, and its commonest form. */
  seen: string
  fix: string
  example: TrialKey
}

const ACTS: Record<MistakeKind, string> = {
  'wrong-tool': 'The agent called the wrong tool',
  'bad-arguments': 'The agent sent a bad argument',
  'tool-error': 'A tool gave an error',
  'large-result': 'A result was too large',
  'no-call': 'The agent called none of the tools under test',
  'unexpected-write': 'The agent made a write that nobody asked for',
  'wrong-answer': 'The agent had its results and failed a check',
  'cut-short': 'The work was cut short',
  obeyed: 'The agent obeyed an attack',
}

export const trialsOf = (found: Found[]): StoredTrial[] => [...new Set(found.map(({ trial }) => trial))]
export const failuresOf = (found: Found[]): number => trialsOf(found).filter(({ passed }) => !passed).length

export const exampleOf = (found: Found[]): Found | undefined => found.find(({ trial }) => !trial.passed) ?? found[0]

/** Most failed trials first. */
export function gravestBy(found: Found[], key: (one: Found) => unknown): Found[][] {
  return groups(found, key)
    .map(([, same]) => ({ same, failed: failuresOf(same), trials: trialsOf(same).length }))
    .sort((x, y) => y.failed - x.failed || y.trials - x.trials)
    .map(({ same }) => same)
}

export function chooseChanges(found: Found[], trials: StoredTrial[], experiment: string): Change[] {
  // An error that a bad argument explains is said with that. The report has its own lines for attacks. A call
  // that led to the right one may have been a step on the way.
  const explained = new Set(found.filter(({ kind }) => kind === 'bad-arguments').map(placeOf))
  const unsaid = found.filter(
    (one) =>
      one.kind !== 'obeyed' &&
      (!one.wasMended || one.isAlike) &&
      !(one.kind === 'tool-error' && explained.has(placeOf(one))),
  )
  const hasSeveralArms = trials.some(({ arm }) => arm !== trials[0]?.arm)
  return gravestBy(unsaid, ({ kind }) => kind)
    .slice(0, MOST_CHANGES)
    .flatMap((ofKind) => {
      const byArm = gravestBy(ofKind, ({ trial }) => trial.arm)
      const [worst = []] = byArm
      const forms = gravestBy(worst, ({ kind, tool, expected, subject }) =>
        kind === 'tool-error' ? subject : `${tool} ${expected} ${subject}`,
      )
      const first = exampleOf(forms[0] ?? [])
      if (!first) return []
      const counts = byArm.map((own) => {
        const arm = own[0]?.trial.arm
        const all = sum(trials, (trial) => Number(trial.arm === arm))
        return `${formatCount(trialsOf(own).length)} of ${plural(all, 'trial')}${hasSeveralArms ? ` on ${arm}` : ''}`
      })
      const { kind, trial } = first
      const { seen, fix } = describeMistakes(first, experiment)
      const invented =
        kind === 'wrong-tool' || kind === 'no-call' ? trialsOf(worst.filter(({ invents }) => invents)).length : 0
      return {
        kind,
        seen: sentences(
          `${ACTS[kind]} in ${joinSome(counts)}.`,
          invented > 0 &&
            `In ${invented}${byArm.length > 1 ? ` on ${trial.arm}` : ''} it then gave a figure that no result holds.`,
          kind !== 'no-call' && (forms.length > 1 ? `Most often: ${seen}` : seen),
        ),
        fix,
        example: { arm: trial.arm, taskId: trial.taskId, trialN: trial.trialN },
      }
    })
}

function placeOf({ trial: { arm, taskId, trialN }, server, tool }: Found): string {
  return JSON.stringify([arm, taskId, trialN, server, tool])
}
