import { isDeepStrictEqual } from 'node:util'
import { hashJson } from '../../system/text/digest.ts'
import { compareKeywords, type Keyword, keywordsOf } from './schema-keywords.ts'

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
  /** For a changed one, the texts that differ. A part is `description`, or a place in the schema. */
  texts: { part: string; before: string; after: string }[]
}

/** By label, for a recording that keeps no definitions. */
export function hashDefinitions(tools: ToolDefinition[]): Record<string, string> {
  return Object.fromEntries(
    tools.map(({ label, description, schema }) => [label, hashJson([description, schema]).slice(0, 8)]),
  )
}

/** The entries of two catalogs that are not the same, by their names. Each is missing from a side that lacks it. */
export function diffByName<T>(before: [string, T][], after: [string, T][]): { name: string; old?: T; now?: T }[] {
  const [earlier, later] = [new Map(before), new Map(after)]
  return [...new Set([...earlier.keys(), ...later.keys()])]
    .map((name) => ({ name, old: earlier.get(name), now: later.get(name) }))
    .filter(({ old, now }) => !isDeepStrictEqual(old, now))
}

/** The largest change in tokens comes first. */
export function findToolChanges(before: ToolDefinition[], after: ToolDefinition[]): ToolChange[] {
  const byLabel = (tool: ToolDefinition): [string, ToolDefinition] => [tool.label, tool]
  const changes = diffByName(before.map(byLabel), after.map(byLabel)).flatMap(
    ({ name: label, old, now }): ToolChange[] => {
      const tokens = (now?.tokens ?? 0) - (old?.tokens ?? 0)
      if (!old || !now) return [{ label, kind: now ? 'added' : 'removed', tokens, texts: [] }]
      const reworded = { part: 'description', before: old.description, after: now.description }
      const texts = [
        ...(old.description === now.description ? [] : [reworded]),
        ...compareSchemas(old.schema, now.schema),
      ]
      return texts.length === 0 && tokens === 0 ? [] : [{ label, kind: 'changed', tokens, texts }]
    },
  )
  return changes.sort((x, y) => Math.abs(y.tokens) - Math.abs(x.tokens) || (x.label < y.label ? -1 : 1))
}

function compareSchemas(before: unknown, after: unknown): ToolChange['texts'] {
  const { lost, added, changed } = compareKeywords(keywordsOf(before), keywordsOf(after))
  const partOf = ({ path }: Keyword): string => `schema${path.replaceAll('/properties/', '/').replaceAll('/', '.')}`
  const asText = ({ name, value }: Pick<Keyword, 'name' | 'value'>): string => {
    if (name === 'property' || value === null) return name === 'property' ? 'the property' : name
    return typeof value === 'string' ? value : JSON.stringify(value).replaceAll('","', '", "')
  }
  return [
    ...lost.map((keyword) => ({ part: partOf(keyword), before: asText(keyword), after: '' })),
    ...added.map((keyword) => ({ part: partOf(keyword), before: '', after: asText(keyword) })),
    ...changed.map((one) => ({ part: partOf(one), before: asText({ ...one, value: one.before }), after: asText(one) })),
  ]
}
