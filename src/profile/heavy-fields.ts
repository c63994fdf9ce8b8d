import { countContent } from '../agents/scripted/tokens.ts'
import { excerpt, formatPercent } from '../system/text/format.ts'
import { heaviestFields } from '../system/text/heavy-fields.ts'
import { isObject, type JsonObject, parseJson } from '../system/text/json.ts'
import { partsOf } from '../tools/mcp/results.ts'
import { chooseFields, pruneText } from '../tools/mcp/variant/fields.ts'
import { finding } from './finding.ts'
import type { Finding } from './profile.ts'

const LEAST_SAVING = 100

/** The fields that cost most in a JSON result. `shown` is the text that the model got, which may be cut or of another form. */
export function adviseOnResult(tool: string, result: JsonObject, shown: string): Finding[] {
  const forms = [shown, ...partsOf(result).map(({ text }) => text), JSON.stringify(result.structuredContent)]
  const [isShownWhole, texts] = [isObject(parseJson(shown)), forms.filter((form) => typeof form === 'string')]
  // A variant's paths follow the text, where the structured content has a wrapper around it.
  const text = texts.slice(1).find((form) => isObject(parseJson(form)))
  if (text === undefined || result.isError === true) return []
  const drop = heaviestFields(parseJson(text))
  const without = (form: string): number =>
    countContent(pruneText(form, chooseFields({ drop: drop.map(({ path }) => path) }), new Set()))
  const savesTokens = isShownWhole
    ? countContent(shown) - without(shown)
    : Math.min(countContent(shown), countContent(text)) - without(text)
  const isCut = shown.length < text.length / 2
  if (drop.length === 0 || (savesTokens < LEAST_SAVING && !isCut)) return []
  const fields = drop.map(({ path, share }) => `${excerpt(path, 60)} (${formatPercent(share)})`).join(', ')
  return [
    finding(
      'heavy-fields',
      tool,
      `The largest fields of its result are ${fields}. Leave out those that no task needs.`,
      {
        savesTokens: savesTokens > 0 ? savesTokens : null,
        variant: { tools: { [tool]: { drop: drop.map(({ path }) => path) } } },
      },
    ),
  ]
}
