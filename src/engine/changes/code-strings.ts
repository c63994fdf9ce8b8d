import type { AnyNode } from 'acorn'

/** A string or a template: its characters, and the expressions between them. */
export type Text = (string | AnyNode)[]

/** esbuild joins the strings and templates that are added to each other, and Vite 8's compiler does not. */
export function describeSum(node: AnyNode): { terms: (Text | AnyNode)[] } | undefined {
  const terms = termsOf(node)
  return terms[0] === node ? undefined : { terms }
}

function termsOf(node: AnyNode): (Text | AnyNode)[] {
  if (node.type === 'Literal' && typeof node.value === 'string') return [joinText([node.value])]
  if (node.type === 'TemplateLiteral') {
    const inner = node.expressions.map((expression) => textOf(expression) ?? [expression])
    return [joinText(node.quasis.flatMap(({ value }, index) => [value.cooked ?? '', ...(inner[index] ?? [])]))]
  }
  if (node.type !== 'BinaryExpression' || node.operator !== '+') return [node]
  const [left, right] = [termsOf(node.left), textOf(node.right)]
  const last = left.at(-1)
  return right && Array.isArray(last) ? left.with(-1, joinText([...last, ...right])) : [...left, right ?? node.right]
}

function textOf(node: AnyNode): Text | undefined {
  const [only, other] = termsOf(node)
  return Array.isArray(only) && !other ? only : undefined
}

function joinText(parts: Text): Text {
  const joined: Text = []
  for (const part of parts) {
    const last = joined.at(-1)
    if (typeof part === 'string' && typeof last === 'string') joined[joined.length - 1] = last + part
    else if (part !== '') joined.push(part)
  }
  return joined
}
