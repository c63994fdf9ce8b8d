import type { XmlElement } from '@rgrove/parse-xml'
import { decodeHTML } from 'entities/decode'
import { library } from '../../../system/libraries.ts'
import { lineAt } from '../../../system/text/line-at.ts'
import { Malformed, type TaskFormat, tooDeep } from '../format.ts'

/** The format compares the whole of a short answer, so the model must be told to mark one. */
const ASK_FOR_RESPONSE = '\n\nEnd your reply with the answer alone, between <response> and </response>.'

/** The evaluations of Anthropic's mcp-builder: `<qa_pair>` elements in an `<evaluation>`. */
export const readXml: TaskFormat = (text) => {
  const lineOfElement = ({ start }: XmlElement): number => lineAt(text, start)
  const root = readRoot(text)
  if (root?.name !== 'evaluation') throw new Malformed(1, 'Expected <evaluation>, with a <qa_pair> for each task.')
  return elementsIn(root).map((pair) => {
    if (pair.name !== 'qa_pair')
      throw new Malformed(lineOfElement(pair), `<${pair.name}> is unknown. Expected <qa_pair>.`)
    const fields = new Map<string | number | undefined, XmlElement>()
    for (const field of elementsIn(pair)) {
      const [inner] = elementsIn(field)
      if (inner) throw new Malformed(lineOfElement(inner), `<${field.name}> takes text alone. Write < as &lt;.`)
      if (fields.has(field.name))
        throw new Malformed(lineOfElement(field), `<${field.name}> appears twice. Remove one.`)
      fields.set(field.name, field)
    }
    return {
      value: {
        ...pair.attributes,
        ...Object.fromEntries([...fields].map(([name, field]) => [name, field.text.trim()])),
      },
      lineOf: ([name]) => lineOfElement(fields.get(name) ?? pair),
      promptEnding: ASK_FOR_RESPONSE,
    }
  })
}

function elementsIn({ children }: XmlElement): XmlElement[] {
  return children.filter((child) => child instanceof library('@rgrove/parse-xml').XmlElement)
}

function readRoot(text: string): XmlElement | null {
  const { parseXml, XmlError } = library('@rgrove/parse-xml')
  try {
    return parseXml(text, { includeOffsets: true, resolveUndefinedEntity: decodeHTML }).root
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep(1)
    if (!(error instanceof XmlError)) throw error
    throw new Malformed(
      error.line,
      `It is not valid XML: ${error.message.replace(/ \(line .*/s, '')}. Write & and < as &amp; and &lt;.`,
    )
  }
}
