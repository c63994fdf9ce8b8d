import type { StoredTrial } from '../store/read/stored-trial.ts'
import { formatFraction, plural } from '../system/text/format.ts'
import { countPasses } from './cells.ts'
import { isKnown, REGRESSION_LEVEL, testsOf, WEIGHTS } from './claims.ts'
import { type Comparison, isAmount, leansWorse, type Measured, worseSide } from './comparison.ts'
import type { Match } from './matching.ts'
import { adjustTogether } from './stats/family.ts'
import { playedOneScript } from './withhold.ts'
import { basisOf, figureOf, sideOf } from './wording.ts'

export interface Regression {
  /** Null for a result across tasks. */
  task: string | null
  metric: Comparison['metric']
  detail: string
}

/** Two sides, of which a may be the worse, and the comparisons to look for that in. */
export interface Suspect {
  matches: Match[]
  measured: Measured[]
}

/** For each suspect, where a is shown worse than b. Equal sides give any regression at all in at most 4% of runs. */
export function findRegressions(suspects: Suspect[], scripted: boolean): Regression[][] {
  const claims = suspects.flatMap((suspect) =>
    testable(suspect, scripted).map((one) => ({
      suspect,
      row: one.row,
      tests: testsOf(one, worseSide(one.row.metric)),
      weight: isAmount(one.row) ? WEIGHTS.amount / (one.row.task === null ? 1 : suspect.matches.length) : WEIGHTS.rate,
    })),
  )
  const adjusted = adjustTogether(claims)
  const shown = claims.filter(({ row }, index) => {
    // A rise that is shown to be within the margin is no regression.
    if (!leansWorse(row) || (isAmount(row) && row.verdict !== 'different')) return false
    return isKnown(row) || (adjusted[index] ?? 1) < REGRESSION_LEVEL
  })
  return suspects.map((suspect) => {
    const hasSuccess = suspect.measured.some(({ row }) => row.metric === 'passRate')
    const broken = scripted && hasSuccess ? brokenScripts(suspect.matches) : []
    const rows = shown.filter((claim) => claim.suspect === suspect).map(({ row }) => row)
    return [...broken, ...rows.filter(({ metric }) => metric !== 'passRate' || broken.length === 0).map(regressionOf)]
  })
}

/** The comparisons that may be tested. A lone task is the same test as the one across tasks. */
function testable({ matches, measured }: Suspect, scripted: boolean): Measured[] {
  // Success is tested even where its verdict is withheld. A script's failures are the server's, and the pairs that are
  // left after an error of the provider still show a loss.
  const hasSuccess = !scripted || matches.every(playedOneScript)
  const usable = measured.filter(({ row }) => row.verdict !== 'withheld' || (hasSuccess && row.metric === 'passRate'))
  const isOnlyTask = ({ row }: Measured): boolean =>
    row.task !== null &&
    usable.some(
      ({ row: all, sample }) =>
        all.task === null && all.metric === row.metric && all.tasks === 1 && sample.strata[0]?.task === row.task,
    )
  return usable.filter((one) => one.row.tasks > 0 && !isOnlyTask(one))
}

function regressionOf(row: Comparison): Regression {
  const sides = `${sideOf(row, 'a')} against ${sideOf(row, 'b')}`
  const figure = isAmount(row) ? `${figureOf(row)}, ${sides},` : `${row.a} has ${sides},`
  return { task: row.task, metric: row.metric, detail: `${figure} over ${basisOf(row)}.` }
}

/**
 * A script is deterministic, so one that always passes on b and fails on a has met a difference between the servers.
 * Where b's server fails too, on any task, which trials a server fails is chance, and the test must decide.
 */
function brokenScripts(matches: Match[]): Regression[] {
  const byServer = (trial: StoredTrial): boolean => trial.cause === 'server'
  const isFlaky = matches.some(({ b }) => b.completed.some(byServer) && b.completed.some(({ passed }) => passed))
  return matches.flatMap(({ task, a, b }) => {
    const scripts = new Set(b.completed.map(({ script }) => script))
    const replayed = a.completed.filter(({ script }) => scripts.has(script))
    const isBroken = replayed.some((trial) => !trial.passed && !(isFlaky && byServer(trial)))
    if (!isBroken || b.completed.some(({ passed }) => !passed)) return []
    const [there, here] = a.arm === b.arm ? ['before', 'now'] : [`on ${b.arm}`, `on ${a.arm}`]
    const failures = replayed.filter(byServer).length
    const blame = failures > 0 ? ` The server failed in ${plural(failures, 'trial')}.` : ''
    const detail = `The script passed ${formatFraction(countPasses(b.completed))} ${there}, and ${formatFraction(countPasses(replayed))} ${here}.${blame}`
    return [{ task, metric: 'passRate', detail }]
  })
}
