import { isDeepStrictEqual } from 'node:util'

/** A tool, or a server's instructions, as the model gets it. */
export interface ToolDefinition {
  label: string
  tokens: number
  description: string
  schema?: unknown
}

export interface ToolChange {
  label: string
  kind: 'added' | 'removed' | 'changed'
  /** After, less before. */
  tokens: number
  /** For a changed one, the texts that differ. */
  texts: { part: 'description' | 'schema'; before: string; after: string }[]
}

/** The largest change in tokens comes first. */
export function findToolChanges(before: ToolDefinition[], after: ToolDefinition[]): ToolChange[] {
  const [earlier, later] = [before, after].map((tools) => new Map(tools.map((tool) => [tool.label, tool])))
  const changes = [...new Set([...after, ...before].map(({ label }) => label))].flatMap((label): ToolChange[] => {
    const [old, now] = [earlier?.get(label), later?.get(label)]
    const tokens = (now?.tokens ?? 0) - (old?.tokens ?? 0)
    if (!old || !now) return [{ label, kind: now ? 'added' : 'removed', tokens, texts: [] }]
    const texts = (['description', 'schema'] as const)
      .filter((part) => !isDeepStrictEqual(old[part], now[part]))
      .map((part) => ({ part, before: asText(old[part]), after: asText(now[part]) }))
    return texts.length === 0 && tokens === 0 ? [] : [{ label, kind: 'changed', tokens, texts }]
  })
  return changes.sort((x, y) => Math.abs(y.tokens) - Math.abs(x.tokens) || (x.label < y.label ? -1 : 1))
}

/** With spaces, so that a schema has words to compare. */
function asText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value, null, 1) ?? '').replace(/\n\s*/g, ' ')
}
