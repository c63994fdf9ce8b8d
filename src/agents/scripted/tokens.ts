import { sum } from 'd3-array'
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base'
import { library } from '../../system/libraries.ts'
import { objectIn } from '../../system/text/json.ts'

// What a model would read of a request, in tokens. It is an estimate: no public vocabulary is known to be Claude's,
// and a provider's framing of tools and messages is left out. Change TOKEN_COUNTING with any change to these rules.

/** An image is scaled down to these, and then costs its pixels ÷ 750. */
const LONGEST_SIDE = 1568
const MOST_PIXELS = 1_200_000
const PIXELS_A_TOKEN = 750

/** The tokenizer takes quadratic time on a run of letters, so a longer one is counted in pieces. */
const LONG_RUN = /\S{400}|\s{400}/g

const AS_TEXT = { disallowedSpecial: new Set<string>() }

const counted = new Map<string, number>()
const MOST_KEPT = 2000
const LONGEST_KEPT = 50_000

/** Each request repeats nearly all of the last, and every trial the same tools. */
function countText(text: string): number {
  const known = counted.get(text)
  if (known !== undefined) return known
  const cuts = [0, ...Array.from(text.matchAll(LONG_RUN), ({ index }) => index + 400), text.length]
  const count = sum(cuts.slice(1), (end, at) => countTokens(text.slice(cuts[at], end), AS_TEXT))
  if (counted.size >= MOST_KEPT) counted.clear()
  if (text.length <= LONGEST_KEPT) counted.set(text, count)
  return count
}

/** For a content block, a list of them, or a tool's definition. */
export function countContent(content: unknown): number {
  if (typeof content === 'string') return countText(content)
  if (Array.isArray(content)) return sum(content, countContent)
  const { type, text, name, description, input, input_schema, source, ...rest } = objectIn(content)
  if (type === 'text') return countContent(text)
  if (type === 'tool_result') return countContent(rest.content)
  if (type === 'tool_reference') return countContent(rest.tool_name)
  if (type === 'image') return countImage(String(objectIn(source).data))
  if (type === 'document') return countDocument(String(objectIn(source).data))
  const structured = input ?? input_schema
  return countContent([name ?? '', description ?? '', structured === undefined ? '' : JSON.stringify(structured)])
}

function countImage(base64: string): number {
  const { width, height } = sizeOf(Buffer.from(base64, 'base64'))
  const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height))
  return Math.ceil(Math.min(width * height * scale ** 2, MOST_PIXELS) / PIXELS_A_TOKEN)
}

/** One that cannot be read counts as the largest. */
function sizeOf(image: Buffer): { width: number; height: number } {
  const { imageSize } = library('image-size')
  try {
    return imageSize(image)
  } catch {
    return { width: LONGEST_SIDE, height: LONGEST_SIDE }
  }
}

/** A provider shows the model each page of a PDF as an image. Their text is not counted. */
function countDocument(base64: string): number {
  const pages =
    Buffer.from(base64, 'base64')
      .toString('latin1')
      .match(/\/Type\s*\/Page\b/g)?.length ?? 1
  return (pages * MOST_PIXELS) / PIXELS_A_TOKEN
}
