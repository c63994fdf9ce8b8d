import type { Node, ParseError } from 'jsonc-parser'
import { library } from '../system/libraries.ts'

/** JSON that may have comments and trailing commas. Undefined for an empty text. */
export function parseJsonc(text: string, refuse: (offset: number, problem: string) => never): Node | undefined {
  const { parseTree, printParseErrorCode } = library('jsonc-parser')
  const errors: ParseError[] = []
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
  const [error] = errors
  if (!error) return root
  const problem = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&')
  return refuse(error.offset, problem.toLowerCase())
}

/** The offset of a value, or of the nearest one above it that exists. */
export function offsetOf(root: Node, path: (string | number)[]): number {
  const nodes = path.map((_, index) => library('jsonc-parser').findNodeAtLocation(root, path.slice(0, index + 1)))
  return (nodes.findLast(Boolean) ?? root).offset
}
