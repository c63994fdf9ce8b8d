import { isObject, type Json, type JsonObject, objectIn, parseJson } from '../../../system/text/json.ts'
import { type FieldChoice, type FieldPath, type Glob, WRAPPERS } from './fields.ts'
import { mapSubschemas, objectsIn, stepsOf, targetOf } from './subschemas.ts'

/** A value that fits these may no longer fit once it has lost a field. */
const BRITTLE = [
  ...['not', 'if', 'then', 'else', 'minProperties', 'uniqueItems', 'maxContains'],
  ...['dependencies', 'dependentRequired', 'dependentSchemas', 'unevaluatedProperties', 'unevaluatedItems'],
]
const OF_TEXT = ['minLength', 'pattern']
/** The schemas under these describe the same field as the one around them. */
const IN_PLACE = ['items', 'prefixItems', 'additionalItems', 'contains', 'allOf', 'anyOf', 'oneOf']

/** Where in a result a schema applies; null where that could be at several places. */
type Place = { path: FieldPath; isKept: boolean } | null

/** The schema of results that have lost the fields that are not chosen. Undefined when none can be vouched for. */
export function pruneSchema(root: JsonObject, { drop, keep }: FieldChoice): JsonObject | undefined {
  const refs = objectsIn(root).flatMap(({ $ref }) => (typeof $ref === 'string' ? $ref : []))
  // A schema that is used again by its place describes more fields than the one that it stands at.
  const isReused = refs.some((ref) => !['$defs', 'definitions'].includes(stepsOf(ref)?.[0] ?? ''))

  const inside = (place: Place, name: string): Place => {
    if (!place || (place.path.length === 0 && WRAPPERS.includes(name))) return null
    const path = [...place.path, name]
    return { path, isKept: place.isKept || keep.some((glob) => glob.matches(path)) }
  }
  const fateOf = (place: Place): 'stays' | 'may go' | 'goes' => {
    if (!place) return 'may go'
    if (drop.some((glob) => glob.matches(place.path))) return 'goes'
    if (place.isKept) return 'stays'
    return keep.some((glob) => glob.mayBeBelow(place.path)) ? 'may go' : 'goes'
  }
  const prune = (schema: JsonObject, place: Place, isWrapped: boolean): JsonObject => {
    const own = mapSubschemas(loosen(schema, isWrapped), (inner, keyword, name = '') => {
      if (IN_PLACE.includes(keyword)) return prune(inner, place, isWrapped)
      if (keyword !== 'properties') return prune(inner, null, true)
      return prune(inner, inside(place, name), WRAPPERS.includes(name))
    })
    const { properties, required } = own
    const fate = (name: Json): string => fateOf(inside(place, String(name)))
    const left = Object.entries(objectIn(properties)).filter(([name]) => fate(name) !== 'goes')
    return {
      ...own,
      ...(isObject(properties) && { properties: Object.fromEntries(left) }),
      ...(Array.isArray(required) && { required: required.filter((name) => fate(name) === 'stays') }),
    }
  }
  const pruned = prune(root, isReused ? null : { path: [], isKept: keep.length === 0 }, false)
  const seen = new Set<unknown>()
  const note = (schema: JsonObject): JsonObject => (seen.add(schema) && mapSubschemas(schema, note)) || schema
  note(pruned)
  const isDynamic = objectsIn(root).some((one) => '$dynamicRef' in one || '$recursiveRef' in one)
  return !isDynamic && refs.every((ref) => seen.has(targetOf(ref, pruned))) ? pruned : undefined
}

/** `isWrapped`: it may describe a text that holds the result's JSON. */
function loosen({ oneOf, ...schema }: JsonObject, isWrapped: boolean): JsonObject {
  const holdsFields = (keyword: string): boolean =>
    objectsIn([schema[keyword]].flat().map((value) => (typeof value === 'string' ? parseJson(value) : value))).length >
    0
  const isBrittle = (keyword: string): boolean =>
    BRITTLE.includes(keyword) ||
    (isWrapped && OF_TEXT.includes(keyword)) ||
    (['const', 'enum'].includes(keyword) && holdsFields(keyword))
  // The field that told the alternatives apart may be gone.
  return {
    ...(oneOf && { anyOf: oneOf }),
    ...Object.fromEntries(Object.entries(schema).filter(([key]) => !isBrittle(key))),
  }
}

/** Whether an output schema says that no result has a field that the glob matches. */
export function rulesOut(root: JsonObject, glob: Glob): boolean {
  const mayHold = (schema: unknown, path: FieldPath, followed: string[]): boolean => {
    const { $ref, type, properties, additionalProperties, patternProperties, items, prefixItems, anyOf, oneOf } =
      objectIn(schema)
    if (typeof $ref === 'string')
      return (
        followed.includes($ref) ||
        followed.length > MOST_REFS ||
        mayHold(targetOf($ref, root), path, [...followed, $ref])
      )
    const forms = anyOf ?? oneOf
    if (Array.isArray(forms)) return forms.some((form) => mayHold(form, path, followed))
    const types = [type ?? ['object', 'array']].flat()
    if (types.includes('array') && (prefixItems || !isObject(items) || mayHold(items, path, followed))) return true
    if (!types.includes('object')) return false
    if (additionalProperties !== false || patternProperties) return true
    return Object.entries(objectIn(properties)).some(([name, inner]) => {
      const field = [...path, name]
      if (glob.matches(field) || (path.length === 0 && WRAPPERS.includes(name))) return true
      return glob.mayBeBelow(field) && mayHold(inner, field, followed)
    })
  }
  return !mayHold(root, [], [])
}

/** Past this depth of references, following each could take very long. */
const MOST_REFS = 4
