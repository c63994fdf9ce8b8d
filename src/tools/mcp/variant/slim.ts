import { isObject, type Json, type JsonObject, objectIn } from '../../../system/text/json.ts'
import { mapSubschemas, objectsIn, stepsOf } from './subschemas.ts'

const DEFINITIONS = ['$defs', 'definitions']
const KNOWN_DRAFT = /^https?:\/\/json-schema\.org\/(draft-0[467]|draft\/(2019-09|2020-12))\/schema#?$/

/** With one of these, a reference can reach a definition without spelling out its place. */
const INDIRECT = ['$id', 'id', '$anchor', '$dynamicAnchor', '$dynamicRef', '$recursiveRef']

/** The keywords that drafts 6 to 2020-12 do not all read alike. */
const OF_ONE_DRAFT = [
  ...['$id', '$anchor', '$dynamicAnchor', '$dynamicRef', '$recursiveAnchor', '$recursiveRef', '$vocabulary'],
  ...['prefixItems', 'additionalItems', 'unevaluatedItems', 'minContains', 'maxContains'],
  ...['dependencies', 'dependentRequired', 'dependentSchemas', 'unevaluatedProperties'],
  ...['if', 'format', 'contentEncoding', 'contentMediaType'],
]
/** Older drafts ignore whatever stands beside a `$ref`, which makes no difference to these. */
const INERT = ['$ref', '$schema', '$comment', 'title', 'description', 'default', 'examples', ...DEFINITIONS]

/** A schema that accepts the same values, without its titles, its unused definitions and a needless `$schema`. */
export function slimSchema(schema: Json | undefined): Json | undefined {
  const root = objectIn(schema)
  if (root !== schema || (root.$schema !== undefined && !KNOWN_DRAFT.test(String(root.$schema)))) return schema
  const { $schema, ...rest } = withoutTitles(withoutUnused(root))
  return $schema === undefined || isAlikeInAllDrafts(rest, String($schema)) ? rest : { $schema, ...rest }
}

function withoutTitles(schema: JsonObject): JsonObject {
  const { title, ...rest } = schema
  return mapSubschemas(typeof title === 'string' ? rest : schema, withoutTitles)
}

export function withoutUnused(root: JsonObject): JsonObject {
  const { $id, ...anonymous } = root
  if (objectsIn(anonymous).some((one) => INDIRECT.some((keyword) => isKeywordIn(one, keyword)))) return root
  const { $defs, definitions, ...body } = root
  const used = new Set<string>()
  const queue: unknown[] = [body]
  for (const part of queue) {
    for (const { $ref } of objectsIn(part)) {
      if (typeof $ref !== 'string') continue
      const steps = stepsOf($ref)
      if (!steps) return root
      const [holder = '', name] = steps
      if (!DEFINITIONS.includes(holder) || used.has(`${holder}/${name}`)) continue
      if (name === undefined) return root
      used.add(`${holder}/${name}`)
      queue.push(objectIn(root[holder])[name])
    }
  }
  return Object.fromEntries(
    Object.entries(root).flatMap(([keyword, value]) => {
      if (!DEFINITIONS.includes(keyword) || !isObject(value)) return [[keyword, value]]
      const kept = Object.entries(value).filter(([name]) => used.has(`${keyword}/${name}`))
      return kept.length === 0 ? [] : [[keyword, Object.fromEntries(kept)]]
    }),
  )
}

/** A property that is named `id` has a schema for its value, and not a text. */
const isKeywordIn = (object: JsonObject, keyword: string): boolean => typeof object[keyword] === 'string'

/** MCP reads a schema that names no draft as 2020-12, and many clients read it as draft 7. */
function isAlikeInAllDrafts(schema: JsonObject, draft: string): boolean {
  const differs = (one: JsonObject): boolean =>
    OF_ONE_DRAFT.some((keyword) => keyword in one) ||
    Array.isArray(one.items) ||
    (isKeywordIn(one, '$ref') && Object.keys(one).some((keyword) => !INERT.includes(keyword)))
  return !draft.includes('draft-04') && !objectsIn(schema).some(differs)
}
