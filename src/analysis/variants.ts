import type { ResultRule, Variant } from '../core/variant.ts'
import { cellsOf, type StoredRun } from '../store/read/run.ts'

export interface VariantSummary {
  arm: string
  variant: Variant
  /** Its rules for results that changed none. `wasTried`: the tool gave a result. */
  idle: (ResultRule & { wasTried: boolean })[]
}

export function summariseVariants(run: StoredRun): VariantSummary[] {
  return (run.manifest?.arms ?? []).flatMap(({ name: arm, variant, resultRules = [] }) => {
    const trials = cellsOf(run, arm).flatMap((cell) => cell.trials)
    const uses = trials.flatMap(({ variantUse = [] }) => variantUse)
    return variant && trials.length > 0 ? { arm, variant, idle: findIdleRules(resultRules, uses) } : []
  })
}

export function findIdleRules(
  rules: ResultRule[],
  uses: { tool: string; matched: string[] }[],
): VariantSummary['idle'] {
  return rules.flatMap((rule) => {
    const own = uses.filter(({ tool }) => tool === rule.tool)
    return own.some(({ matched }) => matched.includes(rule.rule)) ? [] : { ...rule, wasTried: own.length > 0 }
  })
}

type Idle = VariantSummary['idle'][number]

/** It names a field that the tool's results do not have. */
export const isMistaken = ({ kind, wasTried }: Idle): boolean => wasTried && kind !== 'maxChars'

export function describeIdle(idle: Idle): string {
  const { place, rule, tool, wasTried } = idle
  if (isMistaken(idle)) {
    return `${place}: "${rule}" matched no field in any result of ${tool}. Name a field by its path from the top, with no step for a list, such as items.url or **.url.`
  }
  return `${place}: "${rule}" was not tested, since ${wasTried ? `no result of ${tool} was that long` : `${tool} gave no result`}.`
}

export function variantWarnings(variants: VariantSummary[]): string[] {
  return variants.flatMap(({ arm, idle }) =>
    idle
      .filter((one) => !isMistaken(one))
      .map((one) => `${describeIdle(one)} The figures of ${arm} say nothing of it.`),
  )
}

/** A `keep` of a field that is not there empties the results, which is no saving. */
export function whyEmptied(run: StoredRun, arms: string[]): string | undefined {
  const emptied = summariseVariants(run).find(
    ({ arm, idle }) => arms.includes(arm) && idle.some((one) => isMistaken(one) && one.kind === 'keep'),
  )
  return emptied && `The variant of ${emptied.arm} keeps a field that no result has, so its tokens are not compared.`
}
