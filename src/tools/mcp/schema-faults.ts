import { Ajv2020 } from 'ajv/dist/2020.js'
import type { ListedTool } from '../../core/tap-hooks.ts'
import { excerpt } from '../../system/text/format.ts'
import { type JsonObject, objectIn } from '../../system/text/json.ts'
import { mapSubschemas, stepsOf, targetOf } from './variant/subschemas.ts'

// Each fault is a phrase that names the keyword, such as `properties.q.required is false, and must be array`.

/** A schema and every schema in it, each with the way to it, such as `properties.tags.`. */
export function subschemasOf(schema: JsonObject, place = ''): { schema: JsonObject; place: string }[] {
  const found = [{ schema, place }]
  mapSubschemas(schema, (inner, keyword, name) => {
    for (const one of subschemasOf(inner, `${place}${keyword}.${name === undefined ? '' : `${name}.`}`)) found.push(one)
    return inner
  })
  return found
}

let ajv: Ajv2020 | undefined

/** The first keyword that JSON Schema 2020-12 does not allow, whichever draft the schema names. */
export function findInvalidKeyword({ $schema: _, ...schema }: JsonObject): string | undefined {
  ajv ??= new Ajv2020({ verbose: true, code: { optimize: false } })
  const [error] = ajv.validateSchema(schema) ? [] : (ajv.errors ?? [])
  if (!error) return undefined
  const place = error.instancePath.slice(1).replaceAll('/', '.')
  return place.endsWith('.items') && Array.isArray(error.data)
    ? `${place} is a list, for which JSON Schema 2020-12 has prefixItems`
    : `${place} is ${excerpt(JSON.stringify(error.data), 40)}, but ${error.message}`
}

export function findDanglingRef(root: JsonObject): string | undefined {
  const isDangling = ($ref: unknown): boolean =>
    typeof $ref === 'string' && stepsOf($ref) !== null && targetOf($ref, root) === undefined
  const found = subschemasOf(root).find(({ schema }) => isDangling(schema.$ref))
  return found && `${found.place}$ref leads nowhere`
}

export function findBareArray(root: JsonObject): string | undefined {
  const found = subschemasOf(root).find(({ schema }) => [schema.type].flat().includes('array') && !('items' in schema))
  return found && `${found.place.slice(0, -1)} is an array without items`
}

/** What makes some clients refuse the whole list that a tool is in. They check its form, and compile its output schema. */
function findListFault({ inputSchema, outputSchema }: ListedTool): string | undefined {
  if (objectIn(inputSchema).type !== 'object') return 'inputSchema lacks "type": "object"'
  if (outputSchema === undefined) return undefined
  if (objectIn(outputSchema).type !== 'object') return 'outputSchema lacks "type": "object"'
  const fault = findDanglingRef(objectIn(outputSchema))
  return fault && `in outputSchema, ${fault}`
}

/** What makes some clients drop a tool. */
export function findToolFault(tool: ListedTool): string | undefined {
  const schema = objectIn(tool.inputSchema)
  return findListFault(tool) ?? findInvalidKeyword(schema) ?? findDanglingRef(schema)
}

/** For a list of which a client took nothing: the first tool that could have spoiled it, and how. */
export function blameList(tools: ListedTool[]): string | undefined {
  for (const find of [findListFault, findToolFault]) {
    const tool = tools.find(find)
    if (tool) return `in ${excerpt(tool.name, 80)}, ${find(tool)}`
  }
  return undefined
}
