import type { Mask } from '../../agents/scripted/input.ts'
import { withoutAsking } from '../../core/complete-task.ts'
import type { RecordedCall, RecordedTrial } from '../../core/recording.ts'
import { escapeRegExp } from '../../system/text/escape.ts'
import { isObject, type Json, type JsonObject, stringsIn } from '../../system/text/json.ts'
import { isDistinct, isMaker, labelAt, namesId, ShortValues } from './ids.ts'
import type { Plays } from './plays.ts'
import { lineUp, mapWords, wordsOf } from './words.ts'

/** What is new in this play by design, and what earlier plays have shown. */
export interface Surroundings {
  /** Of the trial's folders. */
  root: string
  prompt: string
  /** The ids of its sandboxes. */
  claimed: string[]
  masks: Mask[]
  plays: Plays
}

/** A recorded text beside today's. They are equal unless something has changed that is not known to be volatile. */
export interface Compared {
  recorded: string
  replayed: string
  /** Another play may show that what differs is volatile. */
  isOpen: boolean
  /** It is as recorded, or what differs is so likely to be volatile that the next call may be made. */
  mayGoOn: boolean
}

/** A trial's own folder: in a path that is a whole string, or else in one without spaces. */
const FOLDER =
  /^\/[^\n"]*\/(?:tmp\.|trials-)\w+\/[\w-]+(?=\/work(?:\/|$))|\/[^\s"']*\/(?:tmp\.|trials-)\w+\/[\w-]+(?=\/(?:work|state|home|tmp)\b)/
/** The system hands these out, some once for a whole run. A lower port is one that somebody chose, such as a database's. */
const FREE_PORT = /(?<=\b(?:127\.0\.0\.1|localhost)):\d{5}/g

const slugOf = (path: string): string => path.replace(/[^A-Za-z0-9]/g, '-')
const isNumber = (word = ''): boolean => /^-?[\d.]+$/.test(word)
const DAYS = [(at: Date) => at.toISOString().slice(0, 10), (at: Date) => at.toLocaleDateString('sv')]

/** Learns which values of a recording stand for which of today's. */
export class ValueMap {
  /** The values that were seen to differ between plays, each as `OLD → NEW`. */
  readonly volatile = new Set<string>()
  /** The prompt is compared first. */
  readonly prompt: Compared
  readonly #plays: Plays
  readonly #masks: RegExp[]
  readonly #folders: [string, string][]
  readonly #sandboxes: Set<string>
  /** The day of the recording and today, in UTC and in local time. */
  readonly #days: [string, string][]
  readonly #distinct = new Map<string, string>()
  readonly #short = new ShortValues()
  readonly #volatileLabels = new Set<string>()
  /** The values that the recorded model passed on to a server. */
  readonly #passedOn: Set<string>

  constructor(recorded: RecordedTrial, { root, prompt, claimed, masks, plays }: Surroundings) {
    this.#plays = plays
    const calls = recorded.replies.flatMap((reply) => reply.calls)
    this.#passedOn = new Set(
      calls.flatMap(({ server, input }) => (server === null ? [] : wordsOf(JSON.stringify(input)))),
    )
    this.#masks = masks.flatMap(([pattern]) =>
      typeof pattern === 'string' ? [] : new RegExp(pattern.source, `${pattern.flags.replace('g', '')}g`),
    )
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
    this.#days = DAYS.map((dayOf) => [dayOf(new Date(recorded.at)), dayOf(new Date())])
    this.#sandboxes = new Set(claimed.flatMap(wordsOf))
    this.prompt = this.compare('prompt', '', withoutAsking(recorded.prompt), withoutAsking(prompt))
  }

  /** What the recorded model said, with today's values. */
  text(recorded: string): string {
    return this.#short.carry(this.#withDistinct(recorded), '', '', () => {})
  }

  /** A call's arguments with today's values. With an `unmapped` one, the call must not be made. */
  input({ server, tool, input }: Pick<RecordedCall, 'server' | 'tool' | 'input'>): {
    input: JsonObject
    unmapped?: string
  } {
    let unmapped: string | undefined
    const carry = (value: Json | undefined, name: string): Json | undefined => {
      if (Array.isArray(value)) return value.map((item) => carry(item, name) ?? null)
      if (isObject(value))
        return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, carry(inner, key)]))
      if (typeof value !== 'string' && typeof value !== 'number') return value
      const text = this.#short.carry(this.#withDistinct(String(value)), name, tool, (word) => {
        if (server !== null) unmapped ??= word
      })
      return typeof value === 'number' && String(Number(text)) === text ? Number(text) : text
    }
    return { input: carry(input, '') as JsonObject, unmapped }
  }

  /** Learns from a text that `tool` gave. `place` says which of a play's texts it is. */
  compare(place: string, tool: string, recorded: string, replayed: string): Compared {
    const before = [...this.#masks, FREE_PORT].reduce(
      (text, pattern) => this.#unmask(text, replayed, pattern, tool),
      this.#withDistinct(recorded),
    )
    if (!lineUp(before, replayed)) return { recorded: before, replayed, isOpen: false, mayGoOn: false }

    const [olds, news] = [wordsOf(before), wordsOf(replayed)]
    const earlier = this.#plays.textsAt(place)
    const others = earlier.filter((text) => lineUp(text, replayed)).map(wordsOf)
    const mapped = new Set([...this.#distinct].flatMap(([old, fresh]) => (this.#passedOn.has(old) ? fresh : [])))
    const isMade = (old: string): boolean => this.#passedOn.has(old) && isMaker(tool)
    const changed: { old: string; fresh: string; label: string }[] = []
    const carried = mapWords(before, (old, index) => {
      const fresh = news[index] ?? ''
      if (old === fresh) return old
      // The day of the recording may be in other results too, where it means that very day.
      if (this.#days.some(([then, today]) => old === then && fresh === today)) return fresh
      const label = labelAt(olds, index) ?? ''
      const seen = [fresh, ...others.map((words) => words[index])]
      // An id that later calls use must come back as itself.
      const isVolatile = !mapped.has(old) && new Set(seen).size > 1 && (isNumber(old) || !seen.every(isNumber))
      // The next free number depends on what else is there, and is the same in each play.
      const isCounted = isMade(old) && !isDistinct(old) && /\d/.test(fresh) && namesId(label, tool)
      const isSandbox = this.#sandboxes.has(fresh)
      const isKnown = isSandbox || this.#short.explains(old, fresh, label)
      if ((isVolatile || isCounted) && !isKnown) {
        this.volatile.add(`${old} → ${fresh}`)
        this.#volatileLabels.add(label)
      }
      if ((isDistinct(old) || (isSandbox && old.length >= 6)) && !this.#distinct.has(old) && !mapped.has(old))
        this.#distinct.set(old, fresh)
      if (isVolatile || isCounted || isKnown) return fresh
      changed.push({ old, fresh, label })
      return old
    })
    this.#short.read(olds, news, tool)
    // Two plays may well take the same 14 ms, or fall in the same second.
    const isOpen = changed.length > 0 && earlier.length < (changed.every(({ fresh }) => /\d/.test(fresh)) ? 2 : 1)
    const isLikely = ({ old, label }: (typeof changed)[number]): boolean =>
      isOpen && (this.#passedOn.has(old) ? isMade(old) && isDistinct(old) : this.#volatileLabels.has(label))
    return { recorded: carried, replayed, isOpen, mayGoOn: changed.every(isLikely) }
  }

  #withDistinct(recorded: string): string {
    const moved = this.#folders.reduce((text, [old, now]) => text.replaceAll(old, now), recorded)
    if (this.#distinct.size === 0) return moved
    // A port is kept with its colon, so that no other number is taken for it. A day is not the start of a timestamp.
    const known = [...this.#distinct.keys()]
      .sort((x, y) => y.length - x.length)
      .map(
        (old) =>
          `${/^\w/.test(old) ? '(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt]))' : ''}${escapeRegExp(old)}${/T\d/.test(old) ? '(?!\\d)' : '(?![A-Za-z0-9])'}`,
      )
    return moved.replace(new RegExp(known.join('|'), 'g'), (old) => this.#distinct.get(old) ?? old)
  }

  /** A recorded text with today's matches of a pattern in the place of its own. */
  #unmask(recorded: string, replayed: string, pattern: RegExp, tool: string): string {
    const news = replayed.match(pattern) ?? []
    if (recorded.match(pattern)?.length !== news.length) return recorded
    let index = 0
    return recorded.replace(pattern, (old) => {
      const fresh = news[index++] ?? old
      if (fresh === old) return old
      if (old.length >= 6) this.#distinct.set(old, fresh)
      const [olds, words] = [wordsOf(old), lineUp(old, fresh) ? wordsOf(fresh) : []]
      for (const [at, word] of olds.entries()) if (isDistinct(word) && words[at]) this.#distinct.set(word, words[at])
      if (pattern !== FREE_PORT) this.#short.read(olds, words, tool)
      return fresh
    })
  }
}
