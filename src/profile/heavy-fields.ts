import { countContent } from '../agents/scripted/tokens.ts'
import { excerpt, formatPercent } from '../system/text/format.ts'
import { isObject, type JsonObject, parseJson } from '../system/text/json.ts'
import { partsOf } from '../tools/mcp/results.ts'
import { chooseFields, pruneText } from '../tools/mcp/variant/fields.ts'
import { finding } from './finding.ts'
import type { Finding } from './profile.ts'

const LEAST_SAVING = 100
const MOST_FIELDS = 3
/** Shares of a result. A field with more than the larger, in fields of its own, is the answer itself. */
const [LEAST_SHARE, LARGEST_PART] = [0.05, 0.6]
/** Many APIs give each object dozens of these, and no one of them is large. */
const LINKS = '**.*_url'

/** The fields that cost most in a JSON result. `shown` is the text that the model got, which may be cut or of another form. */
export function adviseOnResult(tool: string, result: JsonObject, shown: string): Finding[] {
  const forms = [shown, ...partsOf(result).map(({ text }) => text), JSON.stringify(result.structuredContent)]
  const [isShownWhole, texts] = [isObject(parseJson(shown)), forms.filter((form) => typeof form === 'string')]
  // A variant's paths follow the text, where the structured content has a wrapper around it.
  const text = texts.slice(1).find((form) => isObject(parseJson(form)))
  if (text === undefined || result.isError === true) return []
  const drop = chooseHeavy(parseJson(text))
  const without = (form: string): number =>
    countContent(pruneText(form, chooseFields({ drop: drop.map(({ glob }) => glob) }), new Set()))
  const savesTokens = isShownWhole
    ? countContent(shown) - without(shown)
    : Math.min(countContent(shown), countContent(text)) - without(text)
  const isCut = shown.length < text.length / 2
  if (drop.length === 0 || (savesTokens < LEAST_SAVING && !isCut)) return []
  const fields = drop.map(({ glob, share }) => `${excerpt(glob, 60)} (${formatPercent(share)})`).join(', ')
  return [
    finding(
      'heavy-fields',
      tool,
      `The largest fields of its result are ${fields}. Leave out those that no task needs.`,
      {
        savesTokens: savesTokens > 0 ? savesTokens : null,
        variant: { tools: { [tool]: { drop: drop.map(({ glob }) => glob) } } },
      },
    ),
  ]
}

function chooseHeavy(result: unknown): { glob: string; share: number }[] {
  const fields = new Map<string, { length: number; hasFields: boolean }>()
  const withoutLinks = (name: string, value: unknown): unknown => (name.endsWith('_url') ? undefined : value)
  const add = (value: unknown, above: string | undefined): void => {
    if (Array.isArray(value)) for (const item of value) add(item, above)
    else if (isObject(value)) {
      for (const [name, inner] of Object.entries(value)) {
        const glob = name.endsWith('_url') ? LINKS : above === undefined ? name : `${above}.${name}`
        const field = fields.get(glob) ?? { length: 0, hasFields: false }
        field.length += JSON.stringify({ [name]: inner }, glob === LINKS ? undefined : withoutLinks).length - 1
        field.hasFields ||= [inner].flat().some(isObject)
        fields.set(glob, field)
        if (glob !== LINKS) add(inner, glob)
      }
    }
  }
  add(result, undefined)
  const whole = JSON.stringify(result).length
  const heavy = [...fields]
    .map(([glob, { length, hasFields }]) => ({ glob, share: length / whole, hasFields }))
    .filter(({ glob, share, hasFields }) => glob !== '' && share >= LEAST_SHARE && !(hasFields && share > LARGEST_PART))
    .sort((x, y) => y.share - x.share)
  const isInside = (inner: string, outer: string): boolean => inner.startsWith(`${outer}.`)
  const precise = heavy.filter(
    (outer) => !heavy.some(({ glob, share }) => isInside(glob, outer.glob) && share > outer.share / 2),
  )
  return precise.filter(({ glob }) => !precise.some((outer) => isInside(glob, outer.glob))).slice(0, MOST_FIELDS)
}
