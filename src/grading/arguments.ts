import { isObject, type JsonObject, objectIn, parseJson } from '../system/text/json.ts'
import { targetOf } from '../tools/mcp/variant/subschemas.ts'

/** A place in a tool's input schema: every schema that may apply there, and the root that their references start from. */
interface Place {
  schemas: JsonObject[]
  root: JsonObject
}

function placeAt(nodes: unknown[], root: JsonObject): Place {
  // A set visits what is added to it on the way, and nothing twice.
  const schemas = new Set(nodes.filter(isObject).map(objectIn))
  for (const { $ref, anyOf, oneOf, allOf } of schemas) {
    const target = typeof $ref === 'string' && targetOf($ref, root)
    for (const node of [target, anyOf, oneOf, allOf].flat()) if (isObject(node)) schemas.add(objectIn(node))
  }
  return { schemas: [...schemas], root }
}

function step({ schemas, root }: Place, key: string, isList: boolean): Place {
  const inner = ({ properties, additionalProperties, prefixItems, items }: JsonObject): unknown =>
    isList ? (Object(prefixItems ?? items)[key] ?? items) : (objectIn(properties)[key] ?? additionalProperties)
  return placeAt(schemas.map(inner), root)
}

/** The ways to send a value that the schema takes: 7 is "7" to a string. Its own comes first. */
function spellings(value: unknown, { schemas }: Place): unknown[] {
  const parsed = typeof value === 'string' ? parseJson(value) : value
  // "1.50" is a number. "1e3", and an id of 19 digits, would not come back as they were.
  const isExact = typeof value !== 'string' || String(parsed) === value.replace(/(\.\d*[1-9])0+$|\.0+$/, '$1')
  if (!isExact || !['number', 'boolean'].includes(typeof parsed)) return [value]
  const types = schemas.flatMap(({ type, enum: values = [], const: only }) =>
    type ? [type].flat() : [values, only].flat().flatMap((one) => (one === undefined ? [] : typeof one)),
  )
  const isTaken = (one: unknown): boolean =>
    types.length === 0 || types.includes(typeof one) || (types.includes('integer') && Number.isInteger(one))
  const taken = [value, typeof value === 'string' ? parsed : String(value)].filter(isTaken)
  return taken.length > 0 ? taken : [value]
}

const rootOf = (schema: unknown): Place => placeAt([schema], objectIn(schema))

/** A task's arguments, in the types that the tool's input schema takes. */
export function conform(input: JsonObject, schema: unknown): JsonObject {
  const convert = (value: unknown, place: Place): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => convert(item, step(place, String(index), true)))
    if (!isObject(value)) return spellings(value, place)[0]
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, convert(item, step(place, key, false))]))
  }
  return objectIn(convert(input, rootOf(schema)))
}

/**
 * Whether `found` has at least the fields of `expected`. Lists must have the same length. With a schema, a value may be
 * of any type that it takes, and a field that was left out has its default.
 */
export function covers(found: unknown, expected: unknown, schema?: unknown): boolean {
  const compare = (given: unknown, wanted: unknown, place: Place): boolean => {
    const value = given === undefined ? place.schemas.find((one) => 'default' in one)?.default : given
    if (!isObject(wanted)) return (isObject(schema) ? spellings(wanted, place) : [wanted]).includes(value)
    if (!isObject(value) || Array.isArray(value) !== Array.isArray(wanted)) return false
    if (Array.isArray(wanted) && value.length !== wanted.length) return false
    return Object.entries(wanted).every(([key, item]) =>
      compare(value[key], item, step(place, key, Array.isArray(wanted))),
    )
  }
  return compare(found, expected, rootOf(schema))
}
