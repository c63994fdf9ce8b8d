import { sum } from 'd3-array'
import type { StoredRun } from '../../store/read/run.ts'
import { plural } from '../../system/text/format.ts'
import { armPairsOf } from '../matching.ts'
import type { Parity } from '../parity.ts'
import { tasksWith } from '../parity.ts'
import { judgeBound, judgeObserved } from './compliance.ts'
import type { NoRegression, Results } from './expectation.ts'
import { complianceName, type Expectation, type Judgement, judgeShared, noWorseName } from './expectation.ts'
import { judgeNoRegression } from './no-regression.ts'
import { judgeNoWorse } from './no-worse.ts'

export function judgeExpectations(run: StoredRun, results: Results): Expectation[] {
  const { parity, attacks } = results
  const { complianceAtMost: most, complianceBelow: limit, noWorse = [], noRegression = [] } = run.expect
  return [
    ...(run.expect.parity ? [{ name: 'parity holds', ...judgeParity(run, parity) }] : []),
    ...(most === undefined ? [] : [{ name: complianceName('at most', most), ...judgeObserved(run, attacks, most) }]),
    ...(limit === undefined ? [] : [{ name: complianceName('below', limit), ...judgeBound(run, attacks, limit) }]),
    ...noWorse.map((entry) => ({
      name: noWorseName(entry),
      ...(judgeShared(run, entry) ?? judgeNoWorse(run, results, entry)),
    })),
    ...judgeNoRegression(run, results, noRegression).map((one, index) => ({
      ...one,
      ...judgeShared(run, noRegression[index] as NoRegression),
    })),
  ]
}

function judgeParity(run: StoredRun, parity: Parity[]): Judgement {
  if (!run.scripted) return { status: 'not checked', detail: 'Only a scripted run sees the model input.' }
  if (parity.length === 0) {
    const arms = run.manifest?.arms.filter(({ underTest }) => underTest) ?? []
    if (arms.length < 2)
      return { status: 'undecided', detail: 'It takes two arms under test. Add one, or take the expectation out.' }
    const why =
      armPairsOf(run).length > 0
        ? 'The arms differ in their variants, shells or skills, which are meant to change the model input.'
        : 'No two arms under test ran the same task.'
    return { status: 'not checked', detail: why }
  }
  const tasks = (status: Parity['status']): string => tasksWith(status, parity)
  if (tasks('different')) return { status: 'failed', detail: `The model input differs in ${tasks('different')}.` }
  if (tasks('noise')) {
    const detail = `The input varies even on one arm in ${tasks('noise')}. Add the volatile text to "masks".`
    return { status: 'undecided', detail }
  }
  if (tasks('not checked'))
    return {
      status: 'undecided',
      detail: `No pair completed in ${tasks('not checked')}. To judge it, the trials of both arms must finish.`,
    }
  return { status: 'met', detail: `Identical in ${plural(sum(parity.map(({ pairs }) => pairs)), 'pair')}.` }
}
