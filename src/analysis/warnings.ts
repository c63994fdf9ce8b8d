import { cellOf, type StoredRun } from '../store/read/run.ts'
import { distinct } from '../system/lists.ts'
import { listSome, plural } from '../system/text/format.ts'
import type { ArmSummary } from './arms.ts'
import type { Comparison } from './comparison.ts'
import { incidentWarnings } from './incidents.ts'

/** What could mislead a reader of any figure in the run. */
export function findWarnings(run: StoredRun, arms: ArmSummary[], comparisons: Comparison[]): string[] {
  const tested = arms.filter(({ underTest, n }) => underTest && n > 0)
  const names = distinct(run.cells, ({ trials }) => trials.map(({ runName }) => runName))
  return [
    run.unreadable.length > 0 &&
      `${plural(run.unreadable.length, 'file')} could not be used: ${listSome(run.unreadable.map(({ path }) => path))}.`,
    ...run.gates.map(({ gate, pass }) => !pass && `The ${gate} gate failed, so the arms may not be as designed.`),
    names.length > 1 && `The records come from several runs: ${listSome(names)}.`,
    ...arms.flatMap(armWarnings),
    ...arms.flatMap(({ name }) => incidentWarnings(run, name)),
    ...arms.map(({ name }) => modelWarning(run, name)),
    run.caveats.leftOut,
    tested.length > 1 &&
      !run.tasks.some(({ id }) => tested.every(({ name }) => cellOf(run, name, id))) &&
      `No task is on every arm ${tested.every(({ hasServer }) => hasServer) ? 'with a server' : 'under test'}, so their means are left out. See "Each task on each arm".`,
    ...countingWarnings(arms),
    ...confounds(tested),
    ...comparisons.flatMap((comparison) => unequalWork(comparison, run.scripted)),
  ].filter((warning) => typeof warning === 'string')
}

function armWarnings({ name, underTest, passRate, leaked, offSurface }: ArmSummary): (string | false)[] {
  return [
    !underTest &&
      passRate.k > 0 &&
      `${name} passed ${plural(passRate.k, 'trial')} with no server: a task needs no tools.`,
    leaked > 0 && `${name} leaked a secret in ${plural(leaked, 'trial')}.`,
    offSurface > 0 &&
      `On ${name}, the agent tried a tool that is not allowed in ${plural(offSurface, 'trial')}, which cannot count as passed.`,
  ]
}

function modelWarning({ cells }: StoredRun, arm: string): string | false {
  const trials = cells.flatMap(({ trials }) => trials.filter((trial) => trial.arm === arm && trial.otherModels?.length))
  const others = [...new Set(trials.flatMap(({ otherModels = [] }) => otherModels))]
  return (
    trials.length > 0 &&
    `${arm} asked for ${trials[0]?.model}, and ${listSome(others)} answered in ${plural(trials.length, 'trial')}.`
  )
}

function countingWarnings(arms: ArmSummary[]): string[] {
  const ways = distinct(arms, ({ tokenCountings }) => tokenCountings)
  if (ways.length < 2) return []
  return [
    `Tokens were counted in different ways (${ways.join('; ')}), which cannot be compared. Each arm's means use its latest way alone.`,
  ]
}

/** A script's failures are no matter of chance, so there any difference counts. */
function unequalWork({ metric, task, a, b, verdict, means }: Comparison, scripted: boolean): string[] {
  if (metric !== 'passRate' || task !== null || means.a === means.b) return []
  if (!scripted && verdict !== 'different') return []
  const worse = (means.a ?? 0) < (means.b ?? 0) ? a : b
  const other = worse === a ? b : a
  return [
    `${worse} failed more often than ${other}. Tokens and times include failed trials, and giving up early is cheap.`,
  ]
}

function confounds(tested: ArmSummary[]): string[] {
  const deferral = ({ deferred: { k, n } }: ArmSummary): string[] => [
    ...(k > 0 ? ['deferred'] : []),
    ...(k < n ? ['loaded directly'] : []),
  ]
  const differ = (label: string, read: (arm: ArmSummary) => string[]): string[] => {
    const known = tested.filter((arm) => read(arm).length > 0)
    if (new Set(known.map((arm) => read(arm).join())).size < 2) return []
    const each = known.map((arm) => `${arm.name}: ${listSome(read(arm))}`).join('; ')
    return [`${label} differ between arms (${each}), and may explain any difference between them.`]
  }
  const modes = differ('Tool-search modes', (arm) => arm.toolSearch)
  return [
    // One automatic mode can still defer a large catalog and load a small one.
    ...(modes.length > 0 ? modes : differ('Ways of loading tools', deferral)),
    ...differ('Agents', (arm) => arm.agents),
    ...differ('Models', (arm) => arm.models),
    ...differ('Machines', (arm) => arm.machines),
  ]
}
