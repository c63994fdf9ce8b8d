import type { Document } from 'yaml'
import { library } from '../system/libraries.ts'
import { lineAt } from '../system/text/line-at.ts'
import type { FieldPath } from './problems.ts'
import type { Row } from './tasks/format.ts'
import { Literal, Malformed, MOST_NESTING, refuseDeepBrackets, tooDeep } from './tasks/format.ts'

/** Aliases of aliases can make a small file stand for a huge one. */
const MOST_VALUES = 1_000_000

/** Each document of a file. A number or a boolean is a `Literal`. Throws `Malformed`. */
export function readYamlDocuments(text: string): Row[] {
  const { isAlias, isMap, isNode, isScalar, isSeq, parseAllDocuments } = library('yaml')
  refuseDeepBrackets(text)
  let values = 0
  const lineOfNode = (node: unknown): number => lineAt(text, (isNode(node) && node.range?.[0]) || 0)
  const keyOf = (key: unknown): string => String(isScalar(key) ? key.source : key)
  const read = (node: unknown, document: Document, depth: number): unknown => {
    if (depth > MOST_NESTING) throw tooDeep(lineOfNode(node))
    if (++values > MOST_VALUES) throw new Malformed(lineOfNode(node), 'Its aliases stand for too many values.')
    if (isAlias(node)) {
      const target = node.resolve(document)
      if (target) return read(target, document, depth + 1)
      throw new Malformed(lineOfNode(node), `*${node.source} names no anchor. Put text that begins with * in quotes.`)
    }
    if (isSeq(node)) return node.items.map((item) => read(item, document, depth + 1))
    if (isMap(node)) {
      const fields = node.items.map(({ key, value }): [string, unknown] => [
        keyOf(key),
        read(value, document, depth + 1),
      ])
      const merged = fields
        .filter(([key]) => key === '<<')
        .flatMap(([, value]) => [value].flat().flatMap((one) => Object.entries(Object(one))))
      return Object.fromEntries([...merged, ...fields.filter(([key]) => key !== '<<')])
    }
    if (!isScalar(node) || node.value === null) return null
    // Whoever writes "issue #42" means no comment.
    const lost = node.type === 'PLAIN' && /^ +(#\S.*)/.exec(text.slice(node.range?.[1], node.range?.[2]))?.[1]
    if (lost) {
      throw new Malformed(
        lineOfNode(node),
        `YAML reads "${lost}" as a comment. Put the whole text in quotes, or a space after # if it is one.`,
      )
    }
    const { value, source } = node
    return typeof value === 'number' || typeof value === 'boolean' ? new Literal(String(source), value) : value
  }
  const lineIn = (node: unknown, [step, ...rest]: FieldPath, line: number): number => {
    const pair = isMap(node) ? node.items.find(({ key }) => keyOf(key) === step) : undefined
    const item = isSeq(node) && typeof step === 'number' ? node.items[step] : undefined
    return pair || item ? lineIn(pair ? pair.value : item, rest, lineOfNode(pair?.key ?? item)) : line
  }
  return parseAllDocuments(text, { prettyErrors: false }).map((document) => {
    const [error] = [...document.errors, ...document.warnings]
    if (error?.code === 'RESOURCE_EXHAUSTION') throw tooDeep(lineAt(text, error.pos[0]))
    if (error) {
      const fixes: Record<string, string> = {
        DUPLICATE_KEY: 'Remove one of the two.',
        TAB_AS_INDENT: 'Indent with spaces.',
      }
      const fix =
        fixes[error.code] ?? `Text with ": " or " #" in it needs quotes, and so does \${NAME} inside [ ] or { }.`
      throw new Malformed(lineAt(text, error.pos[0]), `It is not valid YAML: ${error.message}. ${fix}`)
    }
    const { contents } = document
    return { value: read(contents, document, 0), lineOf: (path) => lineIn(contents, path, lineOfNode(contents)) }
  })
}

/** The one document of a file that holds one `what`. Its value is null in an empty file. */
export function readYamlDocument(text: string, what: string): Row {
  const [document, second] = readYamlDocuments(text).filter(({ value }) => value !== null)
  if (!second) return document ?? { value: null, lineOf: () => 1 }
  throw new Malformed(second.lineOf([]), `A second document begins here. Give each ${what} a file of its own.`)
}

/** A part of a document. */
export function partOf({ value, lineOf }: Row, step: string | number): Row {
  return { value: Object(value)[step], lineOf: (path) => lineOf([step, ...path]) }
}
