import type { XmlElement } from '@rgrove/parse-xml'
import { decodeHTML } from 'entities/decode'
import { library } from '../../../system/libraries.ts'
import { lineAt } from '../../../system/text/line-at.ts'
import { fieldNamed } from '../fields.ts'
import { Malformed, MOST_NESTING, type TaskFormat, tooDeep } from '../format.ts'

/** The evaluations of Anthropic's mcp-builder: `<qa_pair>` elements in an `<evaluation>`, among any others. */
export const readXml: TaskFormat = (text) => {
  const lineOfElement = ({ start }: XmlElement): number => lineAt(text, start)
  const pairsIn = (element: XmlElement, depth: number): XmlElement[] => {
    if (depth > MOST_NESTING) throw tooDeep(lineOfElement(element))
    const children = elementsIn(element)
    const isPair = element.name === 'qa_pair' || children.some(({ name }) => name === 'question')
    return isPair ? [element] : children.flatMap((child) => pairsIn(child, depth + 1))
  }
  const root = readRoot(text)
  const pairs = root ? pairsIn(root, 0) : []
  if (pairs.length === 0) throw new Malformed(1, 'Expected <evaluation>, with a <qa_pair> for each task.')
  return pairs.map((pair) => {
    const fields = new Map<string | number | undefined, XmlElement>()
    for (const field of elementsIn(pair)) {
      const [inner] = elementsIn(field)
      const isRead = (fieldNamed(field.name) ?? 'notes') !== 'notes'
      if (isRead && inner)
        throw new Malformed(lineOfElement(inner), `<${field.name}> takes text alone. Write < as &lt;.`)
      if (isRead && fields.has(field.name))
        throw new Malformed(lineOfElement(field), `<${field.name}> appears twice. Remove one.`)
      fields.set(field.name, field)
    }
    return {
      value: {
        ...pair.attributes,
        ...Object.fromEntries([...fields].map(([name, field]) => [name, field.text.trim()])),
      },
      lineOf: ([name]) => lineOfElement(fields.get(name) ?? pair),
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
