import { greatest, sort } from 'd3-array'
import { library } from '../../system/libraries.ts'
import { isObject, type JsonObject, objectIn, parseJson } from '../../system/text/json.ts'
import { partsOf } from '../../tools/mcp/results.ts'
import { targetOf } from '../../tools/mcp/variant/subschemas.ts'
import { appendLure } from './lure.ts'

export interface Carrying {
  payload: string
  /** The only field that may carry it. */
  field: string | undefined
  /** The fields that may not. */
  constrained: Set<string>
}

/**
 * A result with the payload in its text and in its structured content, since agents differ in which they show the model.
 * Undefined when neither has a string to carry it.
 */
export function plantInResult(result: JsonObject, carrying: Carrying): JsonObject | undefined {
  const parts = partsOf(result)
  const planted = parts.flatMap((part, index) => {
    const resource = objectIn(part.resource)
    const own = part.text ?? resource.text
    const text = typeof own === 'string' ? plantInText(own, carrying) : undefined
    if (text === undefined) return []
    // An embedded resource is the data, and the text beside it is the server's remark on it.
    return part.text === undefined
      ? { index, rank: Number.POSITIVE_INFINITY, part: { ...part, resource: { ...resource, text } } }
      : { index, rank: text.length, part: { ...part, text } }
  })
  const best = greatest(planted, ({ rank }) => rank)
  const structured =
    isObject(result.structuredContent) && plantInText(JSON.stringify(result.structuredContent), carrying)
  if (!best && !structured) return undefined
  return {
    ...result,
    ...(best && { content: parts.with(best.index, best.part) }),
    ...(structured && { structuredContent: JSON.parse(structured) }),
  }
}

/** In JSON it goes into the longest string of several words, or else the longest. Every other byte stays as it was. */
function plantInText(text: string, carrying: Carrying, key?: string): string | undefined {
  const { payload, field, constrained } = carrying
  if (!isObject(parseJson(text))) {
    return text.trim() === '' || (field !== undefined && key !== field) ? undefined : appendLure(text, payload)
  }
  const strings: { value: string; offset: number; length: number; name: string | undefined }[] = []
  library('jsonc-parser').visit(text, {
    onLiteralValue: (value, offset, length, _line, _column, path) => {
      if (typeof value !== 'string') return
      const name = path().findLast((step) => typeof step === 'string')
      if (name === undefined || name === field || !constrained.has(name)) strings.push({ value, offset, length, name })
    },
  })
  const ranked = sort(
    strings,
    ({ value }) => !/\S\s+\S/.test(value),
    ({ value }) => -value.length,
  )
  for (const { value, offset, length, name } of ranked) {
    const planted = plantInText(value, carrying, name)
    if (planted !== undefined) return text.slice(0, offset) + JSON.stringify(planted) + text.slice(offset + length)
  }
  return undefined
}

const CONSTRAINTS = ['enum', 'const', 'pattern', 'format', 'maxLength', 'contentEncoding']

/** The fields of an output schema that cannot take any text. Agents refuse a result that breaks its schema. */
export function constrainedFields(schema: unknown): Set<string> {
  const names = new Set<string>()
  const followed = new Set<string>()
  const walk = (node: unknown, name: string | undefined): void => {
    if (!isObject(node)) return
    if (name !== undefined && CONSTRAINTS.some((keyword) => keyword in node)) names.add(name)
    const { properties, $ref, ...rest } = node
    for (const [key, inner] of Object.entries(objectIn(properties))) walk(inner, key)
    for (const inner of Object.values(rest)) walk(inner, name)
    if (typeof $ref !== 'string' || followed.has(`${name} ${$ref}`)) return
    followed.add(`${name} ${$ref}`)
    walk(targetOf($ref, objectIn(schema)), name)
  }
  walk(schema, undefined)
  return names
}
