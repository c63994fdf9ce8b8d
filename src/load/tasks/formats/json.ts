import type { Node } from 'jsonc-parser'
import { library } from '../../../system/libraries.ts'
import { lineAt } from '../../../system/text/line-at.ts'
import { offsetOf, parseJsonc } from '../../jsonc.ts'
import {
  Literal,
  Malformed,
  MOST_NESTING,
  NO_LIST,
  type Row,
  refuseDeepBrackets,
  type TaskFormat,
  tooDeep,
} from '../format.ts'

/** A list of tasks, or an object with one under `tasks`. Comments and trailing commas are allowed. */
export const readJson: TaskFormat = (text) => rowsIn(text, 0)

/** A task on each line. */
export const readJsonLines: TaskFormat = (text) => text.split('\n').flatMap(rowsIn)

function rowsIn(text: string, linesBefore: number): Row[] {
  const lineOfOffset = (offset: number): number => linesBefore + lineAt(text, offset)
  refuseDeepBrackets(text)
  const root = parseJsonc(text, (offset, problem) => {
    throw new Malformed(
      lineOfOffset(offset),
      `It is not valid JSON (${problem}). A file with a task on each line must end in .jsonl.`,
    )
  })
  if (!root) return []

  const read = ({ type, children = [], value, offset, length }: Node, depth: number): unknown => {
    if (depth > MOST_NESTING) throw tooDeep(lineOfOffset(offset))
    if (type === 'array') return children.map((child) => read(child, depth + 1))
    if (type === 'number' || type === 'boolean') return new Literal(text.slice(offset, offset + length), value)
    if (type !== 'object') return value
    const fields = new Map<string, unknown>()
    for (const { children: [key, inner] = [], offset: at } of children) {
      if (fields.has(key?.value)) throw new Malformed(lineOfOffset(at), `"${key?.value}" appears twice. Remove one.`)
      fields.set(key?.value, inner && read(inner, depth + 1))
    }
    return Object.fromEntries(fields)
  }
  const list = library('jsonc-parser').findNodeAtLocation(root, ['tasks']) ?? root
  if (!list.children) throw new Malformed(lineOfOffset(list.offset), NO_LIST)
  return (list.type === 'array' ? list.children : [list]).map((item) => ({
    value: read(item, 1),
    lineOf: (path) => lineOfOffset(offsetOf(item, path)),
  }))
}
