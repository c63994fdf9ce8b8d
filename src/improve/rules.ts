import { isDeepStrictEqual } from 'node:util'
import type { ListedTool } from '../core/tap-hooks.ts'
import { changeOf, type Variant } from '../core/variant.ts'
import { readsAsHolding } from '../grading/text/compare.ts'
import { type Json, objectIn, parseJson } from '../system/text/json.ts'
import { textOf } from '../tools/mcp/results.ts'
import { Glob } from '../tools/mcp/variant/fields.ts'
import { slimSchema } from '../tools/mcp/variant/slim.ts'
import { valuesIn } from './copies.ts'
import type { Findings } from './findings.ts'

/** `over` on top of `under`. The fields that each drops add up. */
export function mergeVariants(under: Variant, over: Variant): Variant {
  const tools = Object.entries(over.tools ?? {}).map(([tool, change]) => {
    const { parameters, drop, ...before } = changeOf(under, tool)
    return [
      tool,
      {
        ...before,
        ...change,
        ...(parameters && { parameters: { ...parameters, ...change.parameters } }),
        ...(drop && { drop: [...new Set([...drop, ...(change.drop ?? [])])] }),
      },
    ]
  })
  return { ...under, ...over, ...(tools.length > 0 && { tools: { ...under.tools, ...Object.fromEntries(tools) } }) }
}

/** The changes that take no model to find, by name. Dropping a field can do harm, so `slim` is also tried alone. */
export function changesByRule(tools: ListedTool[], findings: Findings, answers: string[]): Record<string, Variant> {
  const isSlim = tools.every(({ inputSchema }) => isDeepStrictEqual(slimSchema(inputSchema as Json), inputSchema))
  const slim: Variant = isSlim ? {} : { slim: true }
  const drops = findings.diagnoses.flatMap(({ kind, tool, fields = [] }) => {
    if (kind !== 'large-result' || tool === null) return []
    const drop = fields.map(({ path }) => path).filter((path) => isUnused(tool, path, findings, answers))
    return drop.length > 0 ? { tools: { [tool]: { drop } } } : []
  })
  return { ...(!isSlim && { slim }), ...(drops.length > 0 && { drop: drops.reduce(mergeVariants, slim) }) }
}

/** No value of it was passed on to a tool or repeated in a reply, and none holds an answer. */
function isUnused(tool: string, path: string, { trials }: Findings, answers: string[]): boolean {
  return trials.every(({ calls, reply }) => {
    const said = [reply, ...valuesIn(calls.map(({ input }) => input))].join('\n')
    const values = calls
      .filter((call) => call.tool === tool)
      .flatMap(({ sent }) => valuesAt(parseJson(textOf(sent)) ?? sent?.structuredContent, new Glob('drop', path)))
    const all = values.join('\n')
    return (
      !values.some((value) => value !== '' && said.includes(value)) &&
      !answers.some((answer) => all.toLowerCase().includes(answer.toLowerCase()) && readsAsHolding(all, answer))
    )
  })
}

function valuesAt(value: unknown, glob: Glob, path: string[] = []): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, glob, path))
  if (path.length > 0 && glob.matches(path)) return valuesIn(value)
  return Object.entries(objectIn(value)).flatMap(([name, inner]) => valuesAt(inner, glob, [...path, name]))
}
