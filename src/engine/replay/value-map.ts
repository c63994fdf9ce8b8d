import { diffArrays } from 'diff'
import type { Mask } from '../../agents/scripted/input.ts'
import type { RecordedTrial } from '../../core/recording.ts'
import { escapeRegExp } from '../../system/text/escape.ts'
import { isObject, type Json, type JsonObject, stringsIn } from '../../system/text/json.ts'
import type { Volatile } from './fresh-values.ts'
import { areRandom, volatileSince } from './fresh-values.ts'

/** What is new in this trial by design. */
export interface Surroundings {
  /** Of the trial's folders. */
  root: string
  prompt: string
  /** The ids of its sandboxes. */
  claimed: string[]
  masks: Mask[]
}

/** A trial's own folder: in a path that is a whole string, or else in one without spaces. */
const FOLDER =
  /^\/[^\n"]*\/(?:tmp\.|trials-)\w+\/[\w-]+(?=\/work(?:\/|$))|\/[^\s"']*\/(?:tmp\.|trials-)\w+\/[\w-]+(?=\/(?:work|state|home|tmp)\b)/
const ID_NAME = /(^|[_-])(ids?|uuid|sha|cursor|handle|ref|number)$|[a-z](Ids?|IDs?|Number|Cursor)$|^ID$/
/** A shorter id, such as 17, could be any other number too. */
const LONG = 6
/** Past this many changed words, two texts have too little in common to learn from. */
const MOST_EDITS = 2000

const wordsOf = (text: string): string[] => text.match(/[\w-]+|[^\w-]+/g) ?? []
const slugOf = (path: string): string => path.replace(/[^A-Za-z0-9]/g, '-')

/** Learns which values of a recording stand for which of today's: ports, folders, sandboxes and ids that the server makes. */
export class ValueMap {
  readonly #recorded: RecordedTrial
  readonly #volatile: Volatile[]
  /** The values that were taken as new because of their looks, and not because the experiment or the trial says so. */
  readonly guessed: string[] = []
  readonly #folders: [string, string][]
  readonly #pairs = new Map<string, string>()
  /** The values that the recorded model passed on to a server. */
  readonly #passedOn: Set<string>

  constructor(recorded: RecordedTrial, { root, prompt, claimed, masks }: Surroundings) {
    this.#recorded = recorded
    const calls = recorded.replies.flatMap((reply) => reply.calls)
    this.#passedOn = new Set(
      calls.flatMap(({ server, input }) => (server === null ? [] : wordsOf(JSON.stringify(input)))),
    )
    const masked = masks.flatMap(([pattern]) =>
      typeof pattern === 'string'
        ? []
        : { pattern: new RegExp(pattern.source, `${pattern.flags.replace('g', '')}g`), fits: () => true },
    )
    this.#volatile = [...masked, ...volatileSince(recorded.at)]
    const texts = [
      ...stringsIn(calls.map(({ input }) => input)),
      recorded.prompt,
      ...calls.map(({ result }) => result?.text ?? ''),
    ]
    const [old] = texts.flatMap((text) => FOLDER.exec(text) ?? [])
    this.#folders = old
      ? [
          [old, root],
          [slugOf(old), slugOf(root)],
        ]
      : []
    const sandboxes = new Set(claimed.flatMap(wordsOf))
    this.#learn(recorded.prompt, prompt, (_, now) => sandboxes.has(now))
  }

  /** A recorded text, with today's values. */
  text(recorded: string): string {
    const moved = this.#folders.reduce((text, [old, now]) => text.replaceAll(old, now), recorded)
    const long = [...this.#pairs.keys()].filter((old) => old.length >= LONG).sort((x, y) => y.length - x.length)
    if (long.length === 0) return moved
    // A port is kept with its colon, so that no other number is taken for it.
    const known = new RegExp(
      long.map((old) => `${/^\w/.test(old) ? '(?<!\\w)' : ''}${escapeRegExp(old)}(?!\\w)`).join('|'),
      'g',
    )
    return moved.replace(known, (old) => this.#pairs.get(old) ?? old)
  }

  input(recorded: JsonObject): JsonObject {
    const carry = (value: Json | undefined, name: string): Json | undefined => {
      if (Array.isArray(value)) return value.map((item) => carry(item, name) ?? null)
      if (isObject(value))
        return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, carry(inner, key)]))
      const id = ID_NAME.test(name) ? this.#pairs.get(String(value)) : undefined
      if (typeof value === 'number') return id !== undefined && /^\d+$/.test(id) ? Number(id) : value
      return typeof value === 'string' ? (id ?? this.text(value)) : value
    }
    return carry(recorded, '') as JsonObject
  }

  /** Learns from a result. It gives both texts as they are compared, which are equal unless the server's answer has changed. */
  compare(recorded: string, now: string): [recorded: string, now: string] {
    return this.#learn(recorded, now, (old, fresh, name) => {
      if (this.#recorded.facts.includes(old) && old.length >= LONG) return false
      const isPassedOn = this.#passedOn.has(old) && !wordsOf(this.#recorded.prompt).includes(old)
      const isNew = areRandom(old, fresh, isPassedOn) || (isPassedOn && ID_NAME.test(name))
      if (isNew) this.guessed.push(`${old} → ${fresh}`)
      return isNew
    })
  }

  #learn(
    recorded: string,
    now: string,
    isGenerated: (old: string, fresh: string, name: string) => boolean,
  ): [string, string] {
    const after = now
    let before = this.text(recorded)
    for (const { pattern, fits } of this.#volatile) {
      const news = after.match(pattern) ?? []
      if (before.match(pattern)?.length !== news.length) continue
      let index = 0
      before = before.replace(pattern, (old) => {
        const fresh = news[index++] ?? old
        if (fresh === old || !fits(old, fresh)) return old
        // A date may well be in other values too, where it means that very day.
        if (old.length >= LONG && !/^\d{4}-\d\d-\d\d$/.test(old)) this.#pairs.set(old, fresh)
        return fresh
      })
    }
    const parts =
      before === after ? undefined : diffArrays(wordsOf(before), wordsOf(after), { maxEditLength: MOST_EDITS })
    if (!parts) return [before, after]

    const taken = new Set(this.#pairs.values())
    const carried = parts.flatMap(({ removed, added, value }, index) => {
      const [[old = '', other], next] = [value, parts[index + 1]]
      if (added) return []
      if (!removed || other !== undefined || !next?.added || next.value.length !== 1) return value
      const [fresh = ''] = next.value
      const name = parts[index - 1]?.value.findLast((word) => /\w/.test(word)) ?? ''
      // One value stands for one other, and no two for the same.
      if (!this.#pairs.has(old) && !taken.has(fresh) && isGenerated(old, fresh, name)) {
        this.#pairs.set(old, fresh)
        taken.add(fresh)
      }
      return this.#pairs.get(old) === fresh && (old.length >= LONG || ID_NAME.test(name)) ? fresh : old
    })
    return [carried.join(''), after]
  }
}
