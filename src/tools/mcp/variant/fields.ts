import type { Node } from 'jsonc-parser'
import type { ToolVariant } from '../../../core/variant.ts'
import { ruleName } from '../../../core/variant.ts'
import { library } from '../../../system/libraries.ts'
import { escapeRegExp } from '../../../system/text/escape.ts'
import { isObject, parseJson } from '../../../system/text/json.ts'

/** SDKs put a value that is no object under one of these names, to make structured content of it. */
export const WRAPPERS = ['result', 'content']

/** The names from the top of a result down to a field. A list adds none. */
export type FieldPath = string[]

/** A name may hold a dot, so a path is joined with this. */
const STEP = '\0'

function compile(parts: string[]): RegExp {
  const pattern = parts.map((part, index) => {
    const isLast = index === parts.length - 1
    if (part === '**') return isLast ? '.+' : `(.*${STEP})?`
    return part.split('*').map(escapeRegExp).join(`[^${STEP}]*`) + (isLast ? '' : `[.${STEP}]`)
  })
  return new RegExp(`^${pattern.join('')}$`, 's')
}

export class Glob {
  /** Such as `drop **.url`. */
  readonly rule: string
  readonly #whole: RegExp
  readonly #starts: RegExp[]
  /** Its starts up to the first `**`. */
  readonly #spelled: RegExp[]

  constructor(kind: 'drop' | 'keep', glob: string) {
    const parts = glob.split('.')
    this.rule = ruleName(kind, glob)
    this.#whole = compile(parts)
    this.#starts = parts.slice(1).map((_, index) => compile(parts.slice(0, index + 1)))
    this.#spelled = parts.includes('**') ? this.#starts.slice(0, parts.indexOf('**')) : this.#starts
  }

  matches(path: FieldPath): boolean {
    return this.#whole.test(path.join(STEP))
  }

  /** Whether a field inside this one could match. */
  mayBeBelow(path: FieldPath): boolean {
    return this.matches(path) || this.#starts.some((start) => start.test(path.join(STEP)))
  }

  /** Whether the glob names this field on the way to its own. */
  leadsThrough(path: FieldPath): boolean {
    return this.#spelled.some((start) => start.test(path.join(STEP)))
  }
}

/** Which fields of a tool's results are left. */
export interface FieldChoice {
  drop: Glob[]
  /** Empty when all are kept. */
  keep: Glob[]
}

export function chooseFields({ drop = [], keep = [] }: ToolVariant): FieldChoice {
  return { drop: drop.map((glob) => new Glob('drop', glob)), keep: keep.map((glob) => new Glob('keep', glob)) }
}

/**
 * A JSON text without the fields that are not chosen; any other text as it is. Every other byte stays, since a parser
 * would round long ids, and taking out white space would pass for a saving. Adds the rules that matched to `matched`.
 */
export function pruneText(text: string, { drop, keep }: FieldChoice, matched: Set<string>): string {
  const tree = isObject(parseJson(text)) && library('jsonc-parser').parseTree(text)
  if (!tree) return text
  const endOf = ({ offset, length }: Node): number => offset + length
  const matches = (globs: Glob[], path: FieldPath): boolean =>
    globs.filter((glob) => glob.matches(path) && matched.add(glob.rule)).length > 0

  /** `holdsKept` says whether a field inside it was chosen by `keep`. */
  const prune = (node: Node, path: FieldPath, isKept: boolean): { text: string; holdsKept: boolean } => {
    const { children = [] } = node
    const [first, last] = [children[0], children.at(-1)]
    if (!first || !last) return { text: text.slice(node.offset, endOf(node)), holdsKept: false }
    const left = children.flatMap((child, index) => {
      const one = node.type === 'array' ? prune(child, path, isKept) : pruneField(child, path, isKept)
      return one ? { ...one, comma: text.slice(endOf(children[index - 1] ?? child), child.offset) } : []
    })
    const inside = left.map((one, index) => (index === 0 ? '' : one.comma) + one.text).join('')
    return {
      text:
        left.length === 0
          ? '{}'
          : text.slice(node.offset, first.offset) + inside + text.slice(endOf(last), endOf(node)),
      holdsKept: left.some(({ holdsKept }) => holdsKept),
    }
  }
  const pruneField = (field: Node, above: FieldPath, isInKept: boolean): ReturnType<typeof prune> | null => {
    const [key, value] = field.children ?? []
    if (!key || !value) return null
    const path = [...above, String(key.value)]
    const isKept = matches(keep, path) || isInKept
    // Also inside a field that goes, so that a rule for a field in there counts as having met it.
    const inner = prune(value, path, isKept)
    // An empty list, or a null, tells the model that there is none of what was asked for.
    const isOnTheWay = ['object', 'array', 'null'].includes(value.type) && keep.some((glob) => glob.leadsThrough(path))
    if (matches(drop, path) || !(isKept || inner.holdsKept || isOnTheWay)) return null
    return { text: text.slice(field.offset, value.offset) + inner.text, holdsKept: true }
  }
  return text.slice(0, tree.offset) + prune(tree, [], keep.length === 0).text + text.slice(endOf(tree))
}
