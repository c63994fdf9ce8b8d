import { groups } from 'd3-array'
import type { ReplaySummary } from '../../analysis/replay.ts'
import type { Summary } from '../../analysis/summary.ts'
import { sentences } from '../../analysis/wording.ts'
import { formatCount, formatMs, listSome, plural } from '../../system/text/format.ts'
import { wordDiff } from '../../system/text/word-diff.ts'
import { figures, note, type Part, table, words } from '../document.ts'
import { trialId } from '../trial-query.ts'
import { sharedStateOf } from './harm.ts'

const MOST_DIFFERENCES = 10

/** All that a replay has to say: what differs from its recording, and the change in tokens and time. */
export function replayOpening(replay: ReplaySummary, summary: Summary): Part[] {
  const { planned, leaked, causes } = summary
  const { claim, findings } = sharedStateOf(summary)
  const { run, model, leftOut, trials, differences, warnings, arms } = replay
  const cut = causes.server + causes.agent
  const lead = sentences(
    differences.length > 0
      ? `${formatCount(differences.length)} of ${plural(trials, 'replayed trial')} ${differences.length === 1 ? 'differs' : 'differ'} from run "${run}".`
      : trials === 0
        ? `No trial of run "${run}" was replayed, so this shows nothing.`
        : `In ${plural(trials, 'replayed trial')}, every result is as it was in run "${run}".`,
    cut > 0 && `${plural(cut, 'trial')} did not reach the end.`,
    planned > trials && trials > 0 && `${plural(planned - trials, 'trial')} could not be replayed.`,
  )
  const aside = sentences(
    `No model ran: the calls are those that ${model === 'scripted' ? 'a script' : model} once made, so this is no new sample of it.`,
    leftOut > 0 &&
      `${plural(leftOut, 'trial')} of that run had not ended by ${leftOut === 1 ? 'itself, and is' : 'themselves, and are'} left out.`,
  )
  const alike = groups(differences, ({ taskId, what }) => `${taskId} ${what}`)
  const rest = [...new Set(alike.slice(MOST_DIFFERENCES).flatMap(([, same]) => same.map(({ taskId }) => taskId)))]
  const more = `There are more differences in ${listSome(rest, 50)}.`
  const change = (
    title: string,
    name: 'definitionTokens' | 'resultTokens' | 'serverMs',
    format: (value: number | null) => string,
  ) => figures<(typeof arms)[number]>(title, (arm) => `${format(arm[name].recorded)} → ${format(arm[name].replayed)}`)
  return [
    ...(findings.length > 0 ? [{ kind: 'lead', text: claim } as const, { kind: 'findings', findings } as const] : []),
    { kind: 'lead', text: lead, aside },
    {
      kind: 'warnings',
      items: [...(leaked > 0 ? [`A secret leaked in ${plural(leaked, 'trial')}.`] : []), ...warnings],
    },
    ...alike.slice(0, MOST_DIFFERENCES).flatMap(([, same]): Part[] =>
      same.slice(0, 1).flatMap(({ taskId, arm, trialN, what, recorded, replayed }) => [
        {
          kind: 'text',
          text: `${taskId}, on ${listSome(same.map((one) => `${one.arm} #${one.trialN}`))}: ${what} differs.`,
          trials: { outcome: 'differs', open: trialId({ arm, taskId, trialN }) },
        },
        { kind: 'excerpt', text: wordDiff(recorded, replayed) },
      ]),
    ),
    ...(rest.length > 0 ? [{ kind: 'text', text: more, trials: { outcome: 'differs' } } as const] : []),
    ...table(arms, [
      words('Arm', ({ arm }) => arm),
      figures(
        'Trials',
        (arm) => formatCount(arm.trials),
        ({ arm }) => ({ arm }),
      ),
      change('Definition tokens', 'definitionTokens', formatCount),
      change('Result tokens', 'resultTokens', formatCount),
      change('Time at the server', 'serverMs', formatMs),
    ]),
    note(
      'Each figure reads recorded → replayed. Tokens are estimates. Definitions are counted for one request, and results over all trials. The times come from two runs, perhaps on two machines, so no verdict is given on them.',
    ),
  ]
}
