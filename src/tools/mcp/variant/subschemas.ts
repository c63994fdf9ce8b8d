import { isObject, type Json, type JsonObject, objectIn } from '../../../system/text/json.ts'

const BY_NAME = ['properties', 'patternProperties', 'dependentSchemas', 'dependencies', '$defs', 'definitions']
const DIRECT = [
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
]

/** A copy of a JSON Schema with the schemas directly inside it changed. Values, such as a `default`, are no schemas. */
export function mapSubschemas(
  schema: JsonObject,
  change: (inner: JsonObject, keyword: string, name?: string) => JsonObject,
): JsonObject {
  const changed = (keyword: string, value: Json | undefined): Json | undefined => {
    const one = <T>(inner: T, name?: string): T | JsonObject =>
      isObject(inner) && !Array.isArray(inner) ? change(objectIn(inner), keyword, name) : inner
    if (DIRECT.includes(keyword)) return Array.isArray(value) ? value.map((inner) => one(inner)) : one(value)
    if (!BY_NAME.includes(keyword) || objectIn(value) !== value) return value
    return Object.fromEntries(Object.entries(objectIn(value)).map(([name, inner]) => [name, one(inner, name)]))
  }
  return Object.fromEntries(Object.entries(schema).map(([keyword, value]) => [keyword, changed(keyword, value)]))
}

/** Every object in a value. A `$ref` can make a schema of any of them. */
export function objectsIn(value: unknown): JsonObject[] {
  if (!isObject(value)) return []
  return [...(Array.isArray(value) ? [] : [objectIn(value)]), ...Object.values(value).flatMap(objectsIn)]
}

/** The way from a schema's root to what a `$ref` points at; null for a reference of another kind. */
export function stepsOf(ref: string): string[] | null {
  if (!/^#(\/|$)/.test(ref)) return null
  try {
    const steps = decodeURIComponent(ref).split('/').slice(1)
    return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
  } catch {
    return null
  }
}

/** What a `$ref` points at; undefined if that is not a plain place in `root`. */
export function targetOf(ref: string, root: JsonObject): unknown {
  return stepsOf(ref)?.reduce((at: unknown, step) => (isObject(at) ? at[step] : undefined), root)
}
