import { type AnyNode, type Program, parse } from 'acorn'
import { analyze } from 'eslint-scope'
import { sha256 } from '../../system/text/digest.ts'
import { isObject } from '../../system/text/json.ts'
import { describeSum } from './code-strings.ts'

/** The tasks that one function makes share their code. */
const digests = new Map<string, string>()

/**
 * A digest of what a function's text means. It leaves out comments, layout, quotes and the names of the function's own
 * variables, and undoes what Vite's compilers rewrite, so that every version of Vite gives the same.
 */
export function digestCode(source: string): string {
  const digest = digests.get(source) ?? sha256(describeCode(source))
  digests.set(source, digest)
  return digest
}

function describeCode(source: string): string {
  // A method's text is no expression by itself.
  const program = tryParse(`(${source}\n)`) ?? tryParse(`({${source}\n})`)
  if (!program) return source.replace(/\s+/g, ' ')
  const locals = numberLocals(program)
  return JSON.stringify(program, (key, value: unknown) => {
    if (LAYOUT.has(key)) return undefined
    if (Array.isArray(value)) return value.filter((item) => item?.type !== 'EmptyStatement')
    if (!isNode(value)) return value
    const node = simplify(value)
    return describeSum(node) ?? describeLeaf(node, locals) ?? (node.type === 'Property' ? describeProperty(node) : node)
  })
}

const LAYOUT = new Set(['start', 'end', 'range', 'raw', 'directive'])

const isNode = (value: unknown): value is AnyNode => isObject(value) && typeof value.type === 'string'

function tryParse(text: string): Program | null {
  try {
    return parse(text, {
      ecmaVersion: 'latest',
      ranges: true,
      allowImportExportEverywhere: true,
      allowSuperOutsideMethod: true,
      checkPrivateFields: false,
    })
  } catch {
    return null
  }
}

/** By position, the number of each use of a variable that the function declares. esbuild renames one that hides another. */
function numberLocals(program: Program): Map<number, number> {
  const { scopes } = analyze(program as Parameters<typeof analyze>[0], { ecmaVersion: 2022, sourceType: 'module' })
  const variables = scopes.flatMap((scope) => scope.variables).filter(({ identifiers }) => identifiers.length > 0)
  return new Map(
    variables.flatMap(({ identifiers, references }, number) =>
      [...identifiers, ...references.map(({ identifier }) => identifier)].map(({ range }): [number, number] => [
        range?.[0] ?? -1,
        number,
      ]),
    ),
  )
}

const IMPORTED = /^__vi(te_ssr)?_import_\d+__$/

const isNamed = (node: AnyNode, name: string): boolean => node.type === 'Identifier' && node.name === name

/** Gives one form to what compilers and formatters write in several. */
function simplify(node: AnyNode): AnyNode {
  const { start, end } = node
  const literal = (value: boolean): AnyNode => ({ type: 'Literal', value, start, end })
  const identifier = (name: string): AnyNode => ({ type: 'Identifier', name, start: -1, end })
  switch (node.type) {
    case 'MemberExpression':
      return node.object.type === 'Identifier' && IMPORTED.test(node.object.name) ? node.property : node
    case 'SequenceExpression': {
      const [first, callee, third] = node.expressions
      return first?.type === 'Literal' && callee && !third ? simplify(callee) : node
    }
    case 'ImportExpression':
      return {
        type: 'CallExpression',
        start,
        end,
        callee: { type: 'Identifier', name: '__vite_ssr_dynamic_import__', start: -1, end },
        arguments: [node.source, ...(node.options ? [node.options] : [])],
        optional: false,
      }
    case 'MetaProperty':
      return isNamed(node.meta, 'import') ? identifier('__vite_ssr_import_meta__') : node
    case 'UnaryExpression':
      if (node.argument.type !== 'Literal') return node
      if (node.operator === 'void') return identifier('undefined')
      return node.operator === '!' ? literal(!node.argument.value) : node
    case 'TaggedTemplateExpression':
      // A tag such as `String.raw` reads the text as it is written.
      return Object.assign({ written: node.quasi.quasis.map(({ value }) => value.raw) }, node)
    case 'BlockStatement': {
      const [only, other] = node.body.filter(({ type }) => type !== 'EmptyStatement')
      return only && !other ? simplify(only) : node
    }
    default:
      return node
  }
}

function describeLeaf(node: AnyNode, locals: Map<number, number>): object | undefined {
  if (node.type === 'Identifier') return { variable: locals.get(node.start) ?? node.name }
  if (node.type !== 'Literal') return undefined
  return node.regex ?? { [typeof node.value]: String(node.value) }
}

/** `{ a }`, `{ a: a }` and `{ 'a': a }` are the same. */
function describeProperty({ key, value, kind, computed }: Extract<AnyNode, { type: 'Property' }>): object {
  const name = key.type === 'Identifier' ? key.name : key.type === 'Literal' ? String(key.value) : key
  return { key: computed ? [key] : name, value, kind }
}
