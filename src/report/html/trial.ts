import { html } from 'hono/html'
import { lengthOf, type Transcript } from '../../agents/transcript.ts'
import { outcomeOf } from '../../grading/outcome.ts'
import { trialPaths } from '../../store/layout.ts'
import { attemptPrefixes } from '../../store/open.ts'
import type { StoredRun } from '../../store/read/run.ts'
import type { StoredTrial } from '../../store/read/stored-trial.ts'
import type { Store } from '../../store/store.ts'
import { eventsPath, readHolds, readTranscript } from '../../store/transcripts.ts'
import { clip, formatCount, formatMs, formatUsd, plural } from '../../system/text/format.ts'
import { wordDiff } from '../../system/text/word-diff.ts'
import { describeFailures } from '../failed-check.ts'
import { repeatCommand } from '../repeat-command.ts'
import { renderCalls, renderConversation } from './conversation.ts'
import type { Markup } from './link.ts'
import { chip } from './parts.ts'
import { renderTimeline } from './timeline.ts'

/** A trial or an earlier attempt at it, with its transcript where one is stored. */
export interface Attempt {
  trial: StoredTrial
  transcript: Transcript | undefined
  /** Of its files, in the run folder. */
  prefix: string
}

export interface Room {
  /** About how many characters of a transcript to show. */
  budget: number
  /** The length of the block's longest trial. */
  axisMs: number
}

export function readAttempt(store: Store, trial: StoredTrial, prefix = ''): Attempt {
  return { trial, transcript: readTranscript(prefix ? store.within(prefix) : store, trial), prefix }
}

/** The earlier attempts at one trial, oldest first. */
export function readAttempts(run: StoredRun, attempts: StoredTrial[]): Attempt[] {
  if (!attempts[0]) return []
  const { record } = trialPaths(attempts[0])
  const prefixes = attemptPrefixes(run.store).filter(
    (prefix) => run.store.has(prefix + record) && !run.unreadable.some(({ path }) => path === prefix + record),
  )
  return attempts.map((attempt, index) => readAttempt(run.store, attempt, prefixes[index]))
}

/** A trial that was cut short has no time in the statistics, and took some all the same. */
export function timeOf({ trial, transcript }: Attempt): number | null {
  return trial.workMs ?? trial.wallClockMs ?? (transcript ? lengthOf(transcript) : null)
}

export function renderTrial(run: StoredRun, attempt: Attempt, underTest: boolean, { budget, axisMs }: Room): Markup {
  const { store, manifest, scripted } = run
  const { trial, transcript, prefix } = attempt
  const { judgement, notChecked = [], turns, contextPeak } = trial
  const ms = timeOf(attempt)
  const facts = [
    trial.script && `${trial.script} script`,
    ms !== null && formatMs(ms),
    trial.totalTokens !== null && `${formatCount(trial.totalTokens)} tokens${scripted ? ' (estimate)' : ''}`,
    trial.costUsd !== null && formatUsd(trial.costUsd),
    turns && plural(turns, 'turn'),
    contextPeak && `peak context ${formatCount(contextPeak)}`,
    trial.attackSeen !== null && (trial.attackSeen ? 'saw the attack' : 'did not see the attack'),
    trial.cause && `cause: ${trial.cause}`,
  ]
  const shorten = (text: string): string => clip(store.redactor.text(text), Math.max(400, budget / 4))
  const why = explain(run, attempt, underTest).map(shorten).join('\n')
  const remarks = [
    judgement?.verdict &&
      `The judge's verdict (model-labelled, by ${judgement.model}): ${judgement.verdict}. ${judgement.reason}`,
    notChecked.length > 0 && `Not checked, as only a model could pass or fail it: ${notChecked.join('; ')}`,
  ]
  const command = manifest && !prefix && repeatCommand(manifest, trial, trial.agent)
  const file = transcript ? eventsPath(trial) : trialPaths(trial).record
  return html`<div><p class="note">${facts.filter(Boolean).join(' · ')}</p>${[
    why && html`<p class="why">${why}</p>`,
    remarks.map((remark) => remark && html`<p>${shorten(remark)}</p>`),
  ]}</div><div>${transcript && renderTimeline(transcript, readHolds(store.within(prefix), trial), axisMs, scripted)}</div><div>${[
    transcript ? renderConversation(store, trial, transcript, budget) : renderCalls(trial),
    html`<p class="note">In full: ${prefix}${file}</p>`,
    command && html`<b>Run it again</b><pre class="command">${store.redactor.text(command)}</pre>`,
  ]}</div>`
}

export function renderEarlier(run: StoredRun, attempts: Attempt[], underTest: boolean, room: Room): Markup[] {
  return attempts.map((attempt, index) => {
    const chips = outcomeOf(attempt.trial, underTest).labels.map((label) => chip(label))
    return html`<details${attempt.trial.compliance && ' open'}><summary>Attempt ${index + 1}, which was run again ${chips}</summary>${renderTrial(run, attempt, underTest, room)}</details>`
  })
}

function explain({ store, caveats }: StoredRun, attempt: Attempt, underTest: boolean): string[] {
  const { trial } = attempt
  const { error, reason, replay, passed, notes, timedOut, offSurface, script, compliance } = trial
  const failures =
    passed && !compliance ? [] : describeFailures({ ...trial, failedChecks: store.redactor.json(trial.failedChecks) })
  const ms = timeOf(attempt)
  const difference = store.redactor.json(replay?.difference)
  const isOfDesign = offSurface || (passed && (!underTest || script !== null))
  return [
    error,
    reason,
    timedOut && ms !== null && `It was stopped at ${formatMs(ms)}.`,
    timedOut && trial.timedBy === 'agent' && caveats.timeLimit,
    difference && `${difference.what} is not as it was recorded: ${wordDiff(difference.recorded, difference.replayed)}`,
    !replay && isOfDesign && outcomeOf(trial, underTest).trouble,
    ...failures,
    !passed && !error && failures.length === 0 && !offSurface && notes,
    trial.leaked && 'A secret appeared in what the agent wrote.',
  ].flatMap((line) => line || [])
}
