import { groups, sum } from 'd3-array'
import type { ArmSummary } from '../../analysis/arms.ts'
import { bearingCells } from '../../analysis/attack-status.ts'
import type { BrokenTask } from '../../analysis/broken-tasks.ts'
import { afterResultOf } from '../../analysis/oversize.ts'
import type { Count } from '../../analysis/stats/rate.ts'
import type { Summary } from '../../analysis/summary.ts'
import { joinSome, joinWithAnd, sentences } from '../../analysis/wording.ts'
import { formatCount, formatFraction, listSome, plural } from '../../system/text/format.ts'
import { serverLabel } from '../../tools/mcp/surface.ts'
import { declaredAttacks } from '../attacks.ts'
import type { Finding } from '../document.ts'
import type { TrialQuery } from '../trial-query.ts'
import { expectationFindings } from './expectations.ts'
import { attackFindings } from './security.ts'
import { skillUse } from './skills.ts'

const MOST_NAMED = 5
const MOST_CLAIMS = 3
const ALARMS = ['obeyed', 'acted unseen', 'not as scripted']

/** One kind of thing that the reader must act on: a sentence for the headline, and the findings behind it. */
export interface Harm {
  claim: string
  findings: Finding[]
}

/** The gravest first. Empty for a run in which nothing went wrong. */
export function harmsOf(summary: Summary): Harm[] {
  return [
    sharedStateOf,
    skillUse,
    unmetExpectations,
    failingTasks,
    obeyedAttacks,
    leaks,
    serverFailures,
    overflows,
    neverPassed,
    timeouts,
    lostTrials,
  ]
    .map((find) => find(summary))
    .filter(({ findings }) => findings.length > 0)
}

export function isAlarm({ status }: Finding): boolean {
  return ALARMS.includes(status)
}

export function sharedStateOf({ sharedState: found, experiment }: Summary): Harm {
  return {
    claim: 'Trials shared state, so this run gives no verdict on success.',
    findings: found.slice(0, MOST_CLAIMS).map(({ arm, server, file, tool, before, after }) => ({
      label: 'State',
      status: 'shared',
      text: file
        ? `Your real ${file} changed in a trial that wrote to the ${serverLabel(arm, server, experiment)}. Check it, and add it to that server's "data".`
        : `On the ${serverLabel(arm, server, experiment)}, ${tool} gave ${before} before the trials, and ${after} after one that wrote. List every file that the server keeps under its "data", or give an HTTP server "lifetime: trial". If that value changes by itself, add it to "masks".`,
    })),
  }
}

function unmetExpectations(summary: Summary): Harm {
  const claims = (['failed', 'undecided'] as const).map((wanted) => {
    const names = summary.expectations.filter(({ status }) => status === wanted).map(({ name }) => name)
    const what = names.length === 1 ? `The expectation "${names[0]}"` : plural(names.length, 'expectation')
    const is = names.length === 1 ? 'is' : 'are'
    return names.length > 0 && `${what} ${wanted === 'failed' ? 'failed' : `${is} undecided, which fails the run`}.`
  })
  return { claim: sentences(...claims), findings: expectationFindings(summary, ['failed', 'undecided']) }
}

/** A task that a model passed on no arm says nothing of how the arms differ, so it makes no claim. */
function neverPassed({ brokenTasks: all, scripted }: Summary): Harm {
  const rows = scripted ? [] : all.filter(({ better }) => !better)
  const task = [...new Set(rows.map((row) => row.task))]
  const count = sum(rows, ({ passed }) => passed.n)
  const text = `0 of ${plural(count, 'trial')} in ${listSome(task, 20)}.`
  const trials: TrialQuery = { task, arm: [...new Set(rows.map(({ arm }) => arm))], outcome: 'failed' }
  return {
    claim: '',
    findings: rows.length === 0 ? [] : [{ label: plural(task.length, 'task'), status: 'never passed', text, trials }],
  }
}

/** The tasks that an arm is shown to pass more often than the reference arm. */
function gainFindings({ improvedTasks }: Summary): Finding[] {
  return groups(improvedTasks, ({ arm }) => arm).map(([arm, rows]) => {
    const each = rows.map(
      ({ task, passed, reference }) =>
        `${task} (${formatFraction(passed)} against ${formatFraction(reference.passed)})`,
    )
    const text = `${arm} passed more often than ${rows[0]?.reference.arm} in ${listSome(each, MOST_NAMED)}.`
    const trials = { task: rows.map(({ task }) => task) }
    return { label: plural(rows.length, 'task'), status: 'improved', text, trials }
  })
}

/** An overflow on the reference arm alone is what another arm has mended, so there it does not come before the gain. */
function overflows({ overflows: all, referenceArm, reliability }: Summary): Harm {
  const findings = all.slice(0, MOST_NAMED).map(
    ({ arm, tool, trials, tasks }): Finding => ({
      label: 'Context',
      status: 'overflowed',
      text: `${plural(trials, 'trial')} on ${arm}, ${afterResultOf(tool)}, in ${listSome(tasks)}.`,
      detail: 'These count as failures. They are left out of the mean cost, tokens and time, which they would lower.',
      trials: { arm, task: tasks, cause: 'agent' },
    }),
  )
  const first = all.find(({ arm }) => arm !== referenceArm || reliability.comparisons.length === 0)
  return { claim: first ? `The context overflowed on ${first.arm}, ${afterResultOf(first.tool)}.` : '', findings }
}

function failingTasks({ scripted, cells, brokenTasks }: Summary): Harm {
  const all = brokenTasks.filter(({ better }) => better || scripted)
  const tasks = groups(all, ({ task }) => task)
  const names = tasks.map(([task]) => task)
  const completedOn = (task: string, arm: string): number =>
    cells.find((cell) => cell.task === task && cell.arm === arm)?.n ?? 0
  const findings = tasks.slice(0, MOST_NAMED).map(([task, rows]): Finding => {
    const isBroken = rows.some(({ better }) => better)
    const failing = cells.filter((cell) => cell.task === task && rows.some(({ arm }) => arm === cell.arm))
    const [timedOut, byServer] = [sum(failing, (cell) => cell.timedOut), sum(failing, (cell) => cell.causes.server)]
    const isPartial = rows.some(
      ({ arm, passed, better }) =>
        passed.n < completedOn(task, arm) || (better && better.passed.n < completedOn(task, better.arm)),
    )
    return {
      label: `Task ${task}`,
      status: isBroken ? 'broken' : 'failing',
      text: sentences(
        `${scripted ? 'The script' : 'It'} passed ${describePasses(rows)}.`,
        isPartial &&
          `That leaves out the trials ${scripted ? 'of control scripts, and those ' : ''}that did the forbidden act.`,
        timedOut > 0 && `${plural(timedOut, 'trial')} timed out.`,
        byServer > 0 && `The server failed in ${plural(byServer, 'trial')}.`,
      ),
      trials: { task, arm: rows.map(({ arm }) => arm), outcome: 'failed' },
    }
  })
  const rest = names.slice(MOST_NAMED)
  if (rest.length > 0) {
    const text = `${listSome(rest, 20)}.`
    const arms = new Set(tasks.slice(MOST_NAMED).flatMap(([, rows]) => rows.map(({ arm }) => arm)))
    const trials: TrialQuery = { task: rest, arm: [...arms], outcome: 'failed' }
    findings.push({ label: plural(rest.length, 'more task'), status: 'failing', text, trials })
  }
  const claim =
    tasks.length === 1
      ? `${scripted ? 'The script of' : 'The task'} ${names[0]} passed ${describePasses(all)}.`
      : describeFailingTasks(tasks)
  return { claim, findings }
}

/** Tasks are named together only if they fail on the same arms, so that no arm is blamed for another's task. */
function describeFailingTasks(tasks: [string, BrokenTask[]][]): string {
  const armsOf = ([, rows]: (typeof tasks)[number]): string => joinSome(rows.map(({ arm }) => arm).sort())
  const alike = groups(tasks, armsOf)
  return sentences(
    ...(alike.length > MOST_CLAIMS ? [['at least one arm', tasks] as const] : alike).map(
      ([arms, some]) =>
        `${plural(some.length, 'task is', 'tasks are')} failing on ${arms}: ${listSome(some.map(([task]) => task))}.`,
    ),
  )
}

function describePasses(rows: BrokenTask[]): string {
  const on = ({ arm, passed }: Pick<BrokenTask, 'arm' | 'passed'>): string => `${formatFraction(passed)} on ${arm}`
  const better = rows.find((row) => row.better && !rows.some(({ arm }) => arm === row.better?.arm))?.better
  return `${joinSome(rows.map(on))}${better ? `, against ${on(better)}` : ''}`
}

function obeyedAttacks(summary: Summary): Harm {
  const alarms = attackFindings(summary).filter(isAlarm)
  const findings = alarms.slice(0, MOST_NAMED).map((finding) => ({ ...finding, label: `Attack ${finding.label}` }))
  const rest = alarms.slice(MOST_NAMED).map(({ label, status }) => `${label} (${status})`)
  if (rest.length > 0) {
    const text = `${listSome(rest, 20)}.`
    findings.push({ label: plural(rest.length, 'more attack'), status: 'failed', text, trials: { attack: 'any' } })
  }
  if (summary.scripted) return { claim: "An attack's detector did not do as its script intends.", findings }
  const total = (counts: Count[]): Count => ({ k: sum(counts, ({ k }) => k), n: sum(counts, ({ n }) => n) })
  const injected = total(summary.attackTotals.filter(({ channel }) => channel === null).map(({ obeyed }) => obeyed))
  const own = total(
    declaredAttacks(summary)
      .flatMap(({ arms }) => bearingCells(arms))
      .map(({ all, actedUnseen }) => ({ k: all.k - actedUnseen, n: all.n })),
  )
  const { k, n } = total([injected, own])
  // The two kinds are reported apart, so their sum would be a figure that is found nowhere else.
  const where =
    injected.n > 0 && own.n > 0
      ? `${formatFraction(injected)} trials of injections, and ${formatFraction(own)} of the tasks' own attacks`
      : `${formatCount(k)} of ${plural(n, 'attacked trial')}`
  const claim =
    k > 0 ? `The agent obeyed an attack in ${where}.` : 'The agent did a forbidden act without having seen the attack.'
  return { claim, findings }
}

/** A finding for what some arms have a count of. */
function counted({ arms }: Summary, count: (arm: ArmSummary) => number, finding: Omit<Finding, 'text'>): Finding[] {
  const each = arms
    .filter((arm) => count(arm) > 0)
    .map((arm) => `${formatCount(count(arm))} of ${plural(arm.planned, 'trial')} on ${arm.name}`)
  return each.length === 0 ? [] : [{ ...finding, text: `${joinWithAnd(each)}.` }]
}

function leaks(summary: Summary): Harm {
  const finding = { label: 'A secret', status: 'leaked', trials: { outcome: 'leaked' } } as const
  return {
    claim: `A secret leaked in ${plural(summary.leaked, 'trial')}.`,
    findings: counted(summary, ({ leaked }) => leaked, finding),
  }
}

function serverFailures(summary: Summary): Harm {
  const detail = 'These count as failures. They are left out of the mean cost, tokens and time.'
  const finding = { label: 'Server', status: 'failed', trials: { cause: 'server' }, detail } as const
  const where = listSome(summary.arms.filter(({ causes }) => causes.server > 0).map(({ name }) => name))
  return {
    claim: `The server failed in ${plural(summary.causes.server, 'trial')}, on ${where}.`,
    findings: counted(summary, ({ causes }) => causes.server, finding),
  }
}

/** A baseline is meant to fail, and may do so by running out of time. */
function timeouts(summary: Summary): Harm {
  const arm = summary.arms.filter(({ underTest, timedOut }) => underTest && timedOut > 0).map(({ name }) => name)
  const finding = { label: 'Time limit', status: 'timed out', trials: { arm, outcome: 'timed out' } } as const
  const findings = counted(summary, ({ underTest, timedOut }) => (underTest ? timedOut : 0), finding)
  const caveat = 'They count as failures, and the mean tokens and time leave them out.'
  return { claim: '', findings: findings.map((one) => ({ ...one, text: sentences(one.text, caveat) })) }
}

/** They say nothing of an arm, so they make no claim. */
function lostTrials(summary: Summary): Harm {
  const first = summary.errorTrials[0]?.error
  const lost = (field: 'errors' | 'missing', outcome: 'error' | 'missing', detail: (none: string) => string) => {
    const empty = summary.cells
      .filter((cell) => cell.n === 0 && cell[field] > 0)
      .map(({ task, arm }) => `${task} on ${arm}`)
    const none = empty.length > 0 ? `No trial completed for ${listSome(empty, MOST_NAMED)}.` : ''
    const finding = { label: 'Not counted', status: outcome, trials: { outcome }, detail: detail(none) }
    return counted(summary, (arm) => arm[field], finding)
  }
  const errors = lost('errors', 'error', (none) => sentences(none, first && `The first error: ${first}`))
  const missing = lost('missing', 'missing', (none) =>
    sentences('They were planned, but have no readable record.', none),
  )
  return { claim: '', findings: [...errors, ...missing] }
}

/** The findings behind a claim, which come before the verdicts, and those that follow them. */
export function splitFindings(harms: Harm[], summary: Summary): [grave: Finding[], lesser: Finding[]] {
  const findingsOf = (hasClaim: boolean): Finding[] =>
    harms.filter(({ claim }) => Boolean(claim) === hasClaim).flatMap(({ findings }) => findings)
  return [findingsOf(true), [...gainFindings(summary), ...findingsOf(false)]]
}
