import { isDeepStrictEqual } from 'node:util'
import { isObject, objectIn } from '../../system/text/json.ts'

/** One statement of a JSON Schema. The name `property` stands for a property's being there. */
export interface Keyword {
  path: string
  name: string
  value: unknown
}

const HOLD_SCHEMAS_BY_NAME = ['properties', 'patternProperties', '$defs', 'definitions']
export const HOLD_SCHEMAS = [
  'items',
  'prefixItems',
  'anyOf',
  'oneOf',
  'allOf',
  'not',
  'additionalProperties',
  'if',
  'then',
  'else',
]

/** A schema as a flat list. An empty list, as of `required`, states nothing. */
export function keywordsOf(schema: unknown, at = ''): Keyword[] {
  return Object.entries(objectIn(schema)).flatMap(([name, value]): Keyword[] => {
    const path = `${at}/${name}`
    if (isDeepStrictEqual(value, [])) return []
    if (HOLD_SCHEMAS_BY_NAME.includes(name)) {
      return Object.entries(objectIn(value)).flatMap(([key, inner]) => [
        { path: `${path}/${key}`, name: 'property', value: key },
        ...keywordsOf(inner, `${path}/${key}`),
      ])
    }
    if (!HOLD_SCHEMAS.includes(name) || !isObject(value)) return [{ path, name, value }]
    const inner = Array.isArray(value)
      ? value.flatMap((one, index) => keywordsOf(one, `${path}/${index}`))
      : keywordsOf(value, path)
    return [{ path, name, value: null }, ...inner]
  })
}

export interface KeywordChanges {
  lost: Keyword[]
  added: Keyword[]
  changed: (Keyword & { before: unknown })[]
}

/** What is inside a part that came or went has no mention of its own. */
export function compareKeywords(earlier: Keyword[], later: Keyword[]): KeywordChanges {
  const [before, after] = [earlier, later].map((keywords) => new Map(keywords.map(({ path, value }) => [path, value])))
  const outermost = (keywords: Keyword[]): Keyword[] =>
    keywords.filter(({ path }) => !keywords.some((outer) => path.startsWith(`${outer.path}/`)))
  const sorted = (value: unknown): unknown => (Array.isArray(value) ? value.toSorted() : value)
  return {
    lost: outermost(earlier.filter(({ path }) => !after?.has(path))),
    added: outermost(later.filter(({ path }) => !before?.has(path))),
    changed: later
      .map((keyword) => ({ ...keyword, before: before?.get(keyword.path) }))
      .filter(({ path, value, before: old }) => before?.has(path) && !isDeepStrictEqual(sorted(value), sorted(old))),
  }
}
