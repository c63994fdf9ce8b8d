import { sum } from 'd3-array'
import { DEFAULT_METRIC } from '../../core/expectations.ts'
import type { StoredRun } from '../../store/read/run.ts'
import { plural } from '../../system/text/format.ts'
import { armPairsOf } from '../matching.ts'
import type { Parity } from '../parity.ts'
import { tasksWith } from '../parity.ts'
import { judgeBound, judgeObserved } from './compliance.ts'
import type { Results } from './expectation.ts'
import { complianceName, type Expectation, type Judgement, judgeShared, noWorseName } from './expectation.ts'
import { judgeNoRegression } from './no-regression.ts'
import { judgeNoWorse } from './no-worse.ts'

export function judgeExpectations(run: StoredRun, results: Results): Expectation[] {
  const { parity, attacks } = results
  const { complianceAtMost: most, complianceBelow: limit, noWorse = [], noRegression = [] } = run.expect
  const of = (name: string, about: Expectation['about'], judgement: Judgement) => [{ name, about, ...judgement }]
  const about = { metric: 'compliance' } as const
  return [
    ...(run.expect.parity ? of('parity holds', { metric: 'parity' }, judgeParity(run, parity)) : []),
    ...(most === undefined ? [] : of(complianceName('at most', most), about, judgeObserved(run, attacks, most))),
    ...(limit === undefined ? [] : of(complianceName('below', limit), about, judgeBound(run, attacks, limit))),
    ...noWorse.flatMap((entry) => {
      const { arm, than, metric = DEFAULT_METRIC } = entry
      return of(noWorseName(entry), { metric, arm, than }, judgeShared(run, entry) ?? judgeNoWorse(run, results, entry))
    }),
    ...judgeNoRegression(run, results, noRegression),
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
