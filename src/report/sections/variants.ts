import type { Summary } from '../../analysis/summary.ts'
import type { VariantSummary } from '../../analysis/variants.ts'
import { ruleName, type ToolVariant } from '../../core/variant.ts'
import { formatCount } from '../../system/text/format.ts'
import { heading, type Part, type Section } from '../document.ts'

/** Each variant, as the edits that would make the server behave as its arm did. */
export function variantSection({ variants }: Summary): Section[] {
  const parts = variants.flatMap((one): Part[] => {
    const items = listEdits(one)
    return items.length === 0 ? [] : [heading(`To get ${one.arm}`), { kind: 'list', items }]
  })
  return parts.length === 0 ? [] : [{ title: 'The change to make in the server', parts }]
}

export function listEdits({
  variant: { slim, instructions, tools = {} },
  idle,
}: Omit<VariantSummary, 'arm'>): string[] {
  return [
    slim && 'Take titles, unused definitions and a needless $schema out of every schema.',
    instructions !== undefined &&
      (instructions ? `Set the instructions to: ${instructions}` : 'Remove the instructions.'),
    ...Object.entries(tools).flatMap(([tool, change]) => describeTool(tool, change, idle)),
  ].filter((item) => typeof item === 'string')
}

function describeTool(tool: string, change: ToolVariant, idle: VariantSummary['idle']): (string | false | undefined)[] {
  const { name, description, parameters = {}, hide, drop, keep, maxChars } = change
  if (hide) return [`Remove ${tool}.`]
  const mark = (rule: string): string =>
    idle.some((one) => one.tool === tool && one.rule === rule) ? ' (not tested)' : ''
  const fields = (kind: 'drop' | 'keep', globs: string[]): string =>
    globs.map((glob) => glob + mark(ruleName(kind, glob))).join(', ')
  return [
    name !== undefined && `Rename ${tool} to ${name}.`,
    description !== undefined && `Describe ${tool} as: ${description}`,
    ...Object.entries(parameters).map(
      ([parameter, text]) => `Describe the parameter ${parameter} of ${tool} as: ${text}`,
    ),
    keep && `Return only these fields from ${tool}: ${fields('keep', keep)}`,
    drop && `Leave these fields out of the results of ${tool}: ${fields('drop', drop)}`,
    maxChars !== undefined &&
      `Cut the results of ${tool} at ${formatCount(maxChars)} characters${mark(ruleName('maxChars', maxChars))}.`,
  ]
}
