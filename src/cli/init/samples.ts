import type { Tool } from '@modelcontextprotocol/client'
import { type Json, type JsonObject, objectIn } from '../../system/text/json.ts'

/** A server starts in the project's folder, so a dot names that. No guess is an address, which a server might fetch. */
const BY_NAME: [RegExp, string][] = [
  [/(path|dir|directory|folder|root|cwd)$/i, '.'],
  [/(time_?zone|^tz)$/i, 'UTC'],
]

const BY_FORMAT: Record<string, string> = {
  'date-time': '2025-01-01T12:00:00Z',
  date: '2025-01-01',
  time: '12:00:00Z',
  uuid: '00000000-0000-4000-8000-000000000000',
}

/** A guess at each argument that a tool requires. */
export function sampleArguments({ inputSchema }: Tool): JsonObject {
  return sampleObject(objectIn(inputSchema))
}

function sampleObject({ required, properties }: JsonObject): JsonObject {
  const names = Array.isArray(required) ? required.map(String) : []
  return Object.fromEntries(names.map((name) => [name, sampleOf(name, objectIn(objectIn(properties)[name]))]))
}

function sampleOf(name: string, schema: JsonObject): Json {
  const first = (list: Json | undefined): Json | undefined => (Array.isArray(list) ? list[0] : undefined)
  const given = schema.const ?? schema.default ?? first(schema.enum)
  if (given !== undefined && given !== null) return given
  const branch = first(schema.anyOf ?? schema.oneOf)
  if (branch) return sampleOf(name, objectIn(branch))

  const type = first(schema.type) ?? schema.type
  if (type === 'number' || type === 'integer')
    return Math.max(Math.min(1, Number(schema.maximum ?? 1)), Number(schema.minimum ?? -Infinity))
  if (type === 'boolean') return false
  if (type === 'array') return schema.minItems ? [sampleOf(name, objectIn(schema.items))] : []
  if (type === 'object') return sampleObject(schema)
  return BY_FORMAT[String(schema.format)] ?? BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? 'test'
}
