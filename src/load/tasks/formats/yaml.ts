import { type Document, isAlias, isCollection, isMap, isNode, isScalar, isSeq, parseAllDocuments } from 'yaml'
import { lineAt } from '../../../system/text/line-at.ts'
import { Literal, Malformed, MOST_NESTING, NO_LIST, refuseDeepBrackets, type TaskFormat, tooDeep } from '../format.ts'

/** Aliases of aliases can make a small file stand for a huge one. */
const MOST_VALUES = 1_000_000

/** A list of tasks, or an object with one under `tasks`. A file may hold several documents. */
export const readYaml: TaskFormat = (text) => {
  refuseDeepBrackets(text)
  let values = 0
  const lineOfNode = (node: unknown): number => lineAt(text, (isNode(node) && node.range?.[0]) || 0)

  const read = (node: unknown, document: Document, depth: number): unknown => {
    if (depth > MOST_NESTING) throw tooDeep(lineOfNode(node))
    if (++values > MOST_VALUES) throw new Malformed(lineOfNode(node), 'Its aliases stand for too many values.')
    if (isAlias(node)) {
      const target = node.resolve(document)
      if (!target)
        throw new Malformed(lineOfNode(node), `*${node.source} names no anchor. Put text that begins with * in quotes.`)
      return read(target, document, depth + 1)
    }
    if (isSeq(node)) return node.items.map((item) => read(item, document, depth + 1))
    if (isMap(node)) {
      const fields = node.items.map(({ key, value }): [string, unknown] => [
        isScalar(key) ? String(key.source) : String(key),
        read(value, document, depth + 1),
      ])
      const merged = fields
        .filter(([key]) => key === '<<')
        .flatMap(([, value]) => [value].flat().flatMap((one) => Object.entries(Object(one))))
      return Object.fromEntries([...merged, ...fields.filter(([key]) => key !== '<<')])
    }
    // Whoever writes "issue #42" means no comment.
    const lost =
      isScalar(node) &&
      node.type === 'PLAIN' &&
      node.value !== null &&
      /^ +(#\S.*)/.exec(text.slice(node.range?.[1], node.range?.[2]))?.[1]
    if (lost)
      throw new Malformed(
        lineOfNode(node),
        `YAML reads "${lost}" as a comment. Put the whole text in quotes, or a space after # if it is one.`,
      )
    const value = isScalar(node) ? node.value : null
    return isScalar(node) && (typeof value === 'number' || typeof value === 'boolean')
      ? new Literal(String(node.source), value)
      : value
  }

  return parseAllDocuments(text, { prettyErrors: false }).flatMap((document) => {
    const [error] = [...document.errors, ...document.warnings]
    if (error?.code === 'RESOURCE_EXHAUSTION') throw tooDeep(lineAt(text, error.pos[0]))
    if (error)
      throw new Malformed(
        lineAt(text, error.pos[0]),
        `It is not valid YAML: ${error.message}. Text with ": " or " #" in it needs quotes.`,
      )
    const { contents } = document
    const list = isMap(contents) && contents.has('tasks') ? contents.get('tasks', true) : contents
    if (list === null || (isScalar(list) && list.value === null)) return []
    if (!isCollection(list)) throw new Malformed(lineOfNode(list), NO_LIST)
    return (isSeq(list) ? list.items : [list]).map((item) => ({
      value: read(item, document, 1),
      lineOf: (path) => {
        const nodes = path.map((_, index) =>
          isCollection(item) ? item.getIn(path.slice(0, index + 1), true) : undefined,
        )
        return lineOfNode(nodes.findLast(isNode) ?? item)
      },
    }))
  })
}
