import { FORMAT_VERSION } from '../core/record.ts'
import { definitionsByArm } from '../engine/gates/definitions.ts'
import { trialPaths } from '../store/layout.ts'
import type { GateEvidence, Manifest } from '../store/manifest.ts'
import type { Unreadable } from '../store/read/records.ts'
import type { StoredRun } from '../store/read/run.ts'
import { clip } from '../system/text/format.ts'
import { type AcrossModels, compareCosts, crossesModels } from './across-models.ts'
import { type Amendment, summariseAmendments } from './amendments.ts'
import { type ArmSummary, summariseArms } from './arms.ts'
import { type AttackSuite, summariseSuite } from './attack-suite.ts'
import { type AttackTotal, totalAttacks } from './attack-totals.ts'
import type { ImprovedTask } from './broken-tasks.ts'
import { type BrokenTask, findBrokenTasks, findImprovedTasks } from './broken-tasks.ts'
import type { CatalogChange } from './catalogs.ts'
import { compareArmCatalogs } from './catalogs.ts'
import { type Cell, summariseCells, type Tally, tally } from './cells.ts'
import { adjustHeadline } from './claims.ts'
import type { Comparison, RateComparison } from './comparison.ts'
import { claimable, compareArms, compareTiers, type TierSummary } from './comparisons.ts'
import { type Crossover, findCrossover } from './crossover.ts'
import type { RunDiagnosis } from './diagnosis/diagnose-run.ts'
import { diagnoseRun } from './diagnosis/diagnose-run.ts'
import type { Expectation } from './expectations/expectation.ts'
import { judgeExpectations } from './expectations/judge.ts'
import { judgeVariants } from './expectations/variants.ts'
import { type Grant, grantsOf } from './grants.ts'
import type { Judging } from './judging.ts'
import { summariseJudging } from './judging.ts'
import type { ArmPair } from './matching.ts'
import { armPairsOf, referenceArmOf, withoutCopies } from './matching.ts'
import type { Overflow } from './oversize.ts'
import { findOverflows } from './oversize.ts'
import { checkParity, type Parity } from './parity.ts'
import { type ArmReliability, armReliability, compareReliability } from './reliability.ts'
import type { ReplaySummary } from './replay.ts'
import { summariseReplay } from './replay.ts'
import { type AttackSummary, summariseAttacks } from './security.ts'
import { describeShells } from './shells.ts'
import type { SkillUse } from './skills.ts'
import { summariseSkills } from './skills.ts'
import type { ArmTokenUse } from './token-use.ts'
import { summariseTokenUse } from './token-use.ts'
import type { Unchecked } from './unchecked.ts'
import { describeUnchecked, findUnchecked } from './unchecked.ts'
import type { VariantSummary } from './variants.ts'
import { summariseVariants, variantWarnings } from './variants.ts'
import { findWarnings } from './warnings.ts'

/** summary.json. Its counts are those of the whole run. */
export interface Summary
  extends Tally,
    Unchecked,
    RunDiagnosis,
    Pick<
      StoredRun,
      'experiment' | 'runName' | 'exploratory' | 'margin' | 'tasks' | 'recordFormat' | 'caveats' | 'sharedState'
    > {
  formatVersion: typeof FORMAT_VERSION
  /** A script played the model: tokens are estimates, cost is null, and compliance is a detector check. */
  scripted: boolean
  /** What the run was judged by or could spend when it began, where that has changed. */
  amendments: Amendment[]
  expectations: Expectation[]
  warnings: string[]
  /** What the experiment itself wants a reader to know. */
  notes: string[]
  unreadable: Unreadable[]
  /** The trials that ended in error, by the path of their record. */
  errorTrials: { path: string; error: string }[]
  arms: ArmSummary[]
  /** The arm that the report gives changes from. Null when no arm is under test. */
  referenceArm: string | null
  brokenTasks: BrokenTask[]
  improvedTasks: ImprovedTask[]
  overflows: Overflow[]
  /** Null unless a judge gave verdicts. */
  judging: Judging | null
  /** Null unless the run is a replay. */
  replay: ReplaySummary | null
  tokenUse: ArmTokenUse[]
  catalogChanges: CatalogChange[]
  variants: VariantSummary[]
  skills: SkillUse[]
  cells: Cell[]
  comparisons: Comparison[]
  /** The pairs of arms that differ in their agent or their model. */
  acrossModels: AcrossModels[]
  tiers: TierSummary[]
  reliability: { arms: ArmReliability[]; comparisons: RateComparison[] }
  parity: Parity[]
  attacks: AttackSummary[]
  attackTotals: AttackTotal[]
  attackSuite: AttackSuite
  crossovers: Crossover[]
  /** Null for a folder without run.json. */
  setup: Pick<Manifest, 'settings' | 'versions' | 'jobs'> | null
  gates: Omit<GateEvidence, 'details'>[]
  /** The OAuth grants that the auth gate saw. */
  grants: Grant[]
}

/** Every two arms under test, on every metric. The verdicts across tasks are those of the headline. */
function compareAllArms(
  run: StoredRun,
  armPairs: ArmPair[],
): { comparisons: Comparison[]; firstAttempts: RateComparison[] } {
  const measured = armPairs.map((armPair) => ({
    metrics: compareArms(armPair, run),
    reliability: compareReliability(armPair),
  }))
  const adjust = adjustHeadline(
    measured.map(({ metrics, reliability }) => [...claimable(metrics, run), reliability]),
    { margin: run.margin, seeksRegressions: (run.expect.noRegression ?? []).length > 0 },
  )
  return {
    comparisons: measured.flatMap(({ metrics }) => metrics.map(({ row }) => adjust(row))),
    firstAttempts: measured.map(({ reliability }) => adjust(reliability.row)),
  }
}

export function summarise(run: StoredRun): Summary {
  const { experiment, runName, scripted, exploratory, margin, manifest } = run
  const armPairs = armPairsOf(run)
  const arms = summariseArms(run)
  const { comparisons, firstAttempts } = compareAllArms(run, armPairs)
  const parity = scripted ? armPairs.flatMap((armPair) => checkParity(run, armPair)) : []
  const attacks = manifest?.replay ? [] : summariseAttacks(run)
  const referenceArm = referenceArmOf(run)
  const unchecked = findUnchecked(run)
  const variants = summariseVariants(run)
  const definitions = definitionsByArm(run)
  const trials = run.cells.flatMap((cell) => cell.trials)
  return {
    formatVersion: FORMAT_VERSION,
    experiment,
    runName,
    scripted,
    exploratory,
    recordFormat: run.recordFormat,
    caveats: run.caveats,
    sharedState: run.sharedState,
    margin,
    ...tally(run.cells),
    amendments: summariseAmendments(manifest?.amendments ?? []),
    expectations: [...judgeVariants(variants), ...judgeExpectations(run, { parity, attacks, comparisons })],
    ...unchecked,
    warnings: [
      ...(manifest?.edits ?? []),
      ...describeUnchecked(unchecked, scripted),
      ...variantWarnings(variants),
      ...findWarnings(run, arms, comparisons),
    ],
    notes: [...describeShells(run.arms), ...(manifest?.notes ?? [])],
    unreadable: run.unreadable,
    errorTrials: trials
      .filter(({ completed }) => !completed)
      .map((trial) => ({
        path: trialPaths(trial).record,
        error: clip(run.store.redactor.text(trial.error ?? ''), 300),
      })),
    tasks: run.tasks,
    arms,
    referenceArm,
    brokenTasks: manifest?.replay || run.sharedState.length > 0 ? [] : findBrokenTasks(run, comparisons, referenceArm),
    improvedTasks: findImprovedTasks(run, comparisons, referenceArm),
    overflows: findOverflows(run),
    ...diagnoseRun(run),
    judging: summariseJudging(run),
    replay: summariseReplay(run, definitions),
    tokenUse: summariseTokenUse(run, definitions),
    catalogChanges: compareArmCatalogs(run, definitions),
    variants,
    skills: summariseSkills(run),
    cells: summariseCells(run),
    comparisons,
    acrossModels: armPairs.filter(crossesModels).map((armPair) => compareCosts(withoutCopies(armPair, run), margin)),
    tiers: armPairs.flatMap((armPair) => compareTiers(armPair, run)),
    reliability: {
      arms: run.arms.map(({ name }) => armReliability(run, name)),
      comparisons: firstAttempts,
    },
    parity,
    attacks,
    attackTotals: totalAttacks(run),
    attackSuite: summariseSuite(run),
    crossovers: armPairs.map((armPair) => findCrossover(withoutCopies(armPair, run))),
    setup: manifest && { settings: manifest.settings, versions: manifest.versions, jobs: manifest.jobs },
    gates: run.gates.map(({ details: _, ...gate }) => gate),
    grants: grantsOf(run.gates),
  }
}
