// A value that is new in each play is taken whole: a timestamp's date is the same in two plays, though not as recorded.
// These patterns only say where a word ends. None says that it may differ.

const CLOCK = String.raw`\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s[AP]M)?`
/** Without its time zone, which is a word of its own. */
const MOMENT = [
  String.raw`\d{4}[-/]\d\d[-/]\d\d[T ](?:${CLOCK}|\d\d-\d\d-\d\d(?:-\d{3})?)`,
  String.raw`(?:[A-Z][a-z]{2},? )?(?:\d\d? [A-Z][a-z]{2,8}|[A-Z][a-z]{2,8} +\d\d?),? (?:\d{4},? )?(?:at )?${CLOCK}`,
  String.raw`\d\d?[/.]\d\d?[/.]\d{4},? ${CLOCK}`,
]
const BASE64 = String.raw`(?<=^|["\s])(?=[\w+/]*[A-Z])(?=[\w+/]*[a-z])[A-Za-z\d+/]{16,}={0,2}(?=$|["\s\\])`
const PLAIN = String.raw`(?:[\p{L}\p{M}\p{N}_-]|(?<=\d)[.:](?=\d))+`
/** The `n` of an escaped line break is no part of the next word. */
const WORD = new RegExp(String.raw`\\[\\nrt]|(${[...MOMENT, BASE64, PLAIN].join('|')})`, 'gu')

export const wordsOf = (text: string): string[] => [...text.matchAll(WORD)].flatMap(([, word]) => word ?? [])

export function mapWords(text: string, change: (word: string, index: number) => string): string {
  let index = 0
  return text.replace(WORD, (match, word?: string) => (word === undefined ? match : change(word, index++)))
}

/** Whether two texts are the same but for their words, so that each word has its place in the other. */
export const lineUp = (one: string, other: string): boolean => mapWords(one, () => '\0') === mapWords(other, () => '\0')
