import { isDeepStrictEqual } from 'node:util'
import { ruleName, type ToolVariant } from '../../../core/variant.ts'
import { type Json, type JsonObject, objectIn, parseJson } from '../../../system/text/json.ts'
import { partsOf } from '../results.ts'
import { chooseFields, type FieldChoice, pruneText, WRAPPERS } from './fields.ts'

const CUT = '\n[The rest was cut.]'

/** A tool's result as its variant leaves it, and the rules that found something to act on. */
export function varyResult(sent: JsonObject, variant: ToolVariant): { result: JsonObject; matched: string[] } {
  const matched = new Set<string>()
  // The fields of an error say what went wrong.
  const isPruned = (variant.drop ?? variant.keep) && sent.isError !== true
  const pruned = isPruned ? pruneResult(sent, chooseFields(variant), matched) : sent
  const result = variant.maxChars === undefined ? pruned : cutResult(pruned, variant.maxChars)
  if (result !== pruned) matched.add(ruleName('maxChars', variant.maxChars))
  return { result, matched: [...matched] }
}

function textIn(part: JsonObject): string | undefined {
  const text = part.text ?? objectIn(part.resource).text
  return typeof text === 'string' ? text : undefined
}

const textsOf = (result: JsonObject): string[] => partsOf(result).flatMap((part) => textIn(part) ?? [])

/** A part whose text becomes null is left out. */
function mapTexts(result: JsonObject, change: (text: string) => string | null): JsonObject {
  const content = partsOf(result).flatMap((part): JsonObject[] => {
    const own = textIn(part)
    if (own === undefined) return [part]
    const text = change(own)
    if (text === null) return []
    return [part.text === undefined ? { ...part, resource: { ...objectIn(part.resource), text } } : { ...part, text }]
  })
  return Array.isArray(result.content) ? { ...result, content } : result
}

/** Agents differ in whether they show the model the text or the structured content, so both lose the same fields. */
function pruneResult(result: JsonObject, choice: FieldChoice, matched: Set<string>): JsonObject {
  const prune = (value: Json): Json =>
    typeof value === 'string'
      ? pruneText(value, choice, matched)
      : JSON.parse(pruneText(JSON.stringify(value), choice, matched))
  const pruned = mapTexts(result, (text) => pruneText(text, choice, matched))
  const { structuredContent: structured } = result
  if (structured === undefined || typeof structured === 'string') return pruned
  const [[name, value = null] = [''], other] = Object.entries(objectIn(structured))
  const texts = textsOf(result)
  const isWrapped =
    WRAPPERS.includes(name) &&
    !other &&
    texts.length > 0 &&
    !texts.some((text) => isDeepStrictEqual(parseJson(text), structured)) &&
    (typeof value === 'string' || texts.some((text) => parseJson(text) !== undefined))
  return { ...pruned, structuredContent: isWrapped ? { [name]: prune(value) } : prune(structured) }
}

/** Structured content cannot be cut and stay whole, so a result that is too long becomes text alone. */
function cutResult(result: JsonObject, most: number): JsonObject {
  const { structuredContent, ...rest } = result
  const json = JSON.stringify(structuredContent) ?? ''
  const length = textsOf(result).join('').length
  if (length <= most && json.length <= most) return result
  if (length === 0)
    return cutResult(
      {
        ...rest,
        content: [
          { type: 'text', text: json },
          ...partsOf(rest).filter((part) => !textIn(part) && part.type !== 'text'),
        ],
      },
      most,
    )
  if (length <= most) return rest
  const mark = most > 2 * CUT.length ? CUT : ''
  let room = most - mark.length
  return mapTexts(rest, (text) => {
    const left = room
    room -= text.length
    if (left < 0) return null
    // Providers refuse half of a surrogate pair.
    return room >= 0 ? text : text.slice(0, left).replace(/[\uD800-\uDBFF]$/, '') + mark || null
  })
}
