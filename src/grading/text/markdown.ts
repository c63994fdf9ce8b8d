import { decodeHTML } from 'entities/decode'
import { Lexer, type MarkedToken, type Token } from 'marked'

/** The parser is slow on a long text with many stray marks. No model's answer is as long. */
const LONGEST = 50_000

/** Any other tag, as in `List<String>`, is the writer's text. */
const INLINE_TAGS = /<!--.*?-->|<\/?(a|b|i|u|em|strong|code|kbd|mark|small|span)(\s[^<>]*)?>/gis
const BLOCK_TAGS = /<\/?(br|p|div|pre|ul|ol|li|table|tr|td|th|h\d|sub|sup|details|summary)(\s[^<>]*)?\/?>/gi

/** Markdown as a reader sees it: without its marks, the addresses of its links, struck-out text or a list's numbers. */
export function renderMarkdown(text: string): string {
  if (text.length > LONGEST) return text
  try {
    return withoutNumbering(render(Lexer.lex(text), '\n'))
  } catch (error) {
    // Quotes or lists within each other, thousands deep.
    if (error instanceof RangeError) return text
    throw error
  }
}

function render(tokens: Token[], joint = ''): string {
  return (tokens as MarkedToken[]).map(renderToken).join(joint)
}

function renderToken(token: MarkedToken): string {
  switch (token.type) {
    case 'list':
      return token.items
        .map(({ raw, tokens }) => (token.ordered ? `${/\d+/.exec(raw)}. ` : '') + render(tokens, '\n'))
        .join('\n')
    case 'table':
      return [token.header, ...token.rows]
        .map((row) => row.map(({ tokens }) => render(tokens)).join(' | '))
        .join(' |\n')
    case 'blockquote':
      return render(token.tokens, '\n')
    case 'code':
    case 'codespan':
    case 'escape':
      return token.text
    case 'html':
      return decodeHTML(token.text.replace(INLINE_TAGS, '').replace(BLOCK_TAGS, '\n'))
    // A single tilde means "about", or a range.
    case 'del':
      return token.raw.startsWith('~~') ? ' ' : `~${render(token.tokens)}~`
    case 'def':
      return token.raw
    default:
      if ('tokens' in token && token.tokens) return render(token.tokens)
      return 'text' in token ? token.text.replace(/&#?\w+;/g, (entity) => decodeHTML(entity)) : '\n'
  }
}

const NUMBERING = /^(\d{1,3})[.)] +(?=\S)/gm

/** Headings and bold lines are numbered too. A number that is no part of a count, as in "3. Mai", is text. */
function withoutNumbering(text: string): string {
  const numbers = new Set([...text.matchAll(NUMBERING)].map(([, number]) => Number(number)))
  return text.replace(NUMBERING, (whole, number) =>
    numbers.has(Number(number) - 1) || numbers.has(Number(number) + 1) ? '' : whole,
  )
}
