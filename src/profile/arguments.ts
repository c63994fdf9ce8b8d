import { excerpt, listSome } from '../system/text/format.ts'
import { type JsonObject, objectIn } from '../system/text/json.ts'
import { targetOf } from '../tools/mcp/variant/subschemas.ts'

export interface ArgumentBreak {
  kind: 'argument-removed' | 'argument-renamed' | 'argument-retyped' | 'argument-required' | 'argument-narrowed'
  message: string
}

/** One way to satisfy a schema: the parts that all apply, with references followed. */
type Branch = JsonObject[]

const MOST_BRANCHES = 500

/** The changes to a tool's input schema after which a call that was right is wrong. */
export function findArgumentBreaks(before: unknown, after: unknown): ArgumentBreak[] {
  const breaks: ArgumentBreak[] = []
  // A schema may refer to itself, and many arguments to one definition.
  const seen = new Set<string>()
  const queue = [{ path: '', olds: [before], nows: [after] }]
  for (const { path, olds, nows } of queue) {
    const key = JSON.stringify([olds, nows])
    const [old, now] = [read(olds, objectIn(before)), read(nows, objectIn(after))]
    const add = (kind: ArgumentBreak['kind'], name: string, text: string): void =>
      void breaks.push({ kind, message: `The argument ${excerpt(name, 80)} ${text}.` })
    if (path !== '' && old.types.some((type) => !accepts(now.types, type))) {
      add('argument-retyped', path, `was ${old.types.join(' or ')}, and is now ${now.types.join(' or ')}`)
      continue
    }
    const lost = now.values && (old.values?.filter((value) => !now.values?.includes(value)) ?? ['other values'])
    if (lost?.length) add('argument-narrowed', path, `no longer takes ${excerpt(listSome(lost), 200)}`)
    if (seen.has(key)) continue
    seen.add(key)

    const inside = (name: string): string => (path === '' ? name : `${path}.${name}`)
    const gone = now.isOpen ? [] : old.names.filter((name) => !now.names.includes(name))
    const added = now.names.filter((name) => !old.names.includes(name))
    const renamedTo = gone.length === 1 && added.length === 1 ? added[0] : undefined
    for (const name of gone) {
      if (renamedTo === undefined) add('argument-removed', inside(name), 'is gone')
      else add('argument-renamed', inside(name), `is gone, and ${excerpt(renamedTo, 80)} is new`)
    }
    for (const name of old.types.includes('object') || path === '' ? now.required : []) {
      if (!old.required.includes(name) && name !== renamedTo) add('argument-required', inside(name), 'is now required')
    }
    for (const name of old.names.filter((one) => now.names.includes(one)))
      queue.push({ path: inside(name), olds: old.property(name), nows: now.property(name) })
    if (old.types.includes('array') && now.items.length > 0)
      queue.push({ path: `${path}[]`, olds: old.items.length > 0 ? old.items : [{}], nows: now.items })
  }
  return breaks
}

const accepts = (types: string[], type: string): boolean =>
  types.includes('any') || types.includes(type) || (type === 'integer' && types.includes('number'))

/** What some schemas say together, of which a value must satisfy one. */
function read(schemas: unknown[], root: JsonObject) {
  const branches = schemas.flatMap((schema) => branchesOf(objectIn(schema), root, []))
  const parts = branches.flat()
  const unique = (items: string[]): string[] => [...new Set(items)]
  const objects = branches.filter((branch) => accepts(typesOf(branch), 'object'))
  const requiredIn = (branch: Branch): unknown[] =>
    branch.flatMap(({ required }) => (Array.isArray(required) ? required : []))
  const values = branches.map((branch) => (typesOf(branch).join() === 'null' ? [null] : valuesOf(branch)))
  return {
    types: unique(branches.flatMap(typesOf)),
    /** Null when it lists none. */
    values: values.every((some) => some !== undefined)
      ? unique(values.flat().map((value) => JSON.stringify(value)))
      : null,
    names: unique(parts.flatMap(({ properties }) => Object.keys(objectIn(properties)))),
    /** It says nothing of its value, not even that it is an object. */
    isOpen: branches.some((branch) => typesOf(branch).includes('any') && !branch.some(({ properties }) => properties)),
    required: unique(objects.flatMap(requiredIn).map(String)).filter((name) =>
      objects.every((branch) => requiredIn(branch).includes(name)),
    ),
    property: (name: string) => [...new Set(parts.flatMap(({ properties }) => objectIn(properties)[name] ?? []))],
    items: [...new Set(parts.flatMap(({ items }) => items ?? []))],
  }
}

function branchesOf(schema: JsonObject, root: JsonObject, above: JsonObject[]): Branch[] {
  if (above.includes(schema)) return []
  const inner = (one: unknown): Branch[] => branchesOf(objectIn(one), root, [...above, schema])
  const { $ref, allOf, anyOf, oneOf } = schema
  const factors = [
    ...(typeof $ref === 'string' ? [inner(targetOf($ref, root))] : []),
    ...(Array.isArray(allOf) ? allOf.map(inner) : []),
    ...[anyOf, oneOf].flatMap((choices) => (Array.isArray(choices) ? [choices.flatMap(inner)] : [])),
  ]
  return factors.reduce(
    (branches, factor) =>
      branches.flatMap((branch) => factor.map((more) => [...branch, ...more])).slice(0, MOST_BRANCHES),
    [[schema]],
  )
}

function valuesOf(branch: Branch): unknown[] | undefined {
  const part = branch.find((one) => Array.isArray(one.enum) || 'const' in one)
  return part && (Array.isArray(part.enum) ? part.enum : [part.const])
}

function typesOf(branch: Branch): string[] {
  const type = branch.findLast((part) => part.type !== undefined)?.type
  if (type !== undefined) return [type].flat().map(String)
  const typeOf = (value: unknown): string =>
    value === null ? 'null' : Array.isArray(value) ? 'array' : Number.isInteger(value) ? 'integer' : typeof value
  return valuesOf(branch)?.map(typeOf) ?? ['any']
}
