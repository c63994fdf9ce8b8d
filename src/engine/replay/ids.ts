import { mapWords, wordsOf } from './words.ts'

const partsOf = (name: string): string[] =>
  name
    .split(/[\W_]+|(?<=[a-z])(?=[A-Z])/)
    .filter(Boolean)
    .map((part) => part.toLowerCase().replace(/s$/, ''))

const endsIn = (name: string, words: RegExp): boolean => words.test(partsOf(name).at(-1) ?? '')
const ID = /^(id|uuid|sha|cursor|handle|ref|number|key|token)$/
const AMOUNT = /^(count|limit|page|size|offset|quantity|qty|amount|depth|index|priority|version|length|result)$/

/** A shorter word, such as 17, could mean anything else too. */
export const isDistinct = (word: string): boolean => word.length >= (/\d/.test(word) ? 6 : 16)

/** As `id` does, and `note` in "Saved note 17" from `add_note`. */
export const namesId = (label: string, tool: string): boolean =>
  endsIn(label, ID) || partsOf(tool).includes(label.toLowerCase())

/** What such a tool returns is this play's own. */
export function isMaker(tool: string): boolean {
  const has = (verbs: string[]): boolean => partsOf(tool).some((part) => verbs.includes(part))
  return has(['add', 'create', 'insert']) && !has(['get', 'find', 'search', 'list'])
}

/** A place where the recorded model could have read a word. */
interface Source {
  /** The word before it, such as its field's name. */
  label: string
  isId: boolean
  /** What stands there today. Undefined when nothing can be said to. */
  fresh: string | undefined
}

/** Which short values of a recording stand for which of today's. That depends on where each was read. */
export class ShortValues {
  readonly #sources = new Map<string, Source[]>()

  /** Notes a recorded text, word by word, beside today's. `tool` gave it. */
  read(olds: string[], news: (string | undefined)[], tool: string): void {
    const note = (old: string, fresh: string | undefined, label: string): void => {
      if (isDistinct(old)) return
      const isId = label === '' || namesId(label, tool)
      const known = this.#sources.get(old) ?? []
      if (!known.some((source) => source.label === label && source.fresh === fresh))
        this.#sources.set(old, [...known, { label, isId, fresh }])
    }
    for (const [index, old] of olds.entries()) {
      const fresh = news[index]
      note(old, fresh, labelAt(olds, index) ?? '')
      // A model may pass on the 17 of PROJ-17.
      const [[, prefix, number] = [], [, , now] = []] = [old, fresh].map(
        (word) => /^(\p{L}+)[-_](\d+)$/u.exec(word ?? '') ?? [],
      )
      if (prefix && number && fresh !== old) note(number, now, `${prefix}_id`)
    }
  }

  /** Whether `fresh` is known to stand for `old` after this label. */
  explains(old: string, fresh: string, label: string): boolean {
    const isFor = (source: Source): boolean => source.label === label || (source.isId && endsIn(label, ID))
    return this.#sources.get(old)?.some((source) => source.fresh === fresh && isFor(source)) ?? false
  }

  /** The argument `name` with today's values. `onDoubt` gets each that may be an id which has changed, and has no sure match. */
  carry(text: string, name: string, tool: string, onDoubt: (word: string) => void): string {
    const words = wordsOf(text)
    return mapWords(text, (word, index) => {
      const fresh = this.#find(word, labelAt(words, index) ?? name, tool, /\s/.test(text))
      if (fresh === undefined) onDoubt(word)
      return fresh ?? word
    })
  }

  #find(word: string, name: string, tool: string, isProse: boolean): string | undefined {
    const all = this.#sources.get(word) ?? []
    if (all.every(({ fresh }) => fresh === word)) return word
    const isIn = (whole: string, { label }: Source): boolean =>
      partsOf(label).some((part) => partsOf(whole).includes(part))
    const wantsId = endsIn(name, ID) || all.some((source) => isIn(name, source))
    const likely = all.filter((source) => source.isId || isIn(name, source) || isIn(tool, source))
    const news = new Set((likely.length === 0 && wantsId ? all : likely).map(({ fresh }) => fresh))
    if ([...news].every((fresh) => fresh === word)) return word
    if (wantsId) return news.size === 1 ? [...news][0] : undefined
    return isProse || endsIn(name, AMOUNT) ? word : undefined
  }
}

/** The nearest word before this one that is a name, as in `"ids": [3, 4]` and `id IN (3)`. */
export function labelAt(words: string[], index: number): string | undefined {
  return words.slice(Math.max(0, index - 50), index).findLast((word) => /^\p{L}/u.test(word) && word !== 'IN')
}
