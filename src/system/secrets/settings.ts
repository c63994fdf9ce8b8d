import type { Environment } from '../process/environment.ts'
import { isOpaque, isPlainWord, MIN_SECRET_LENGTH, passwordsInUrls, readName } from './rules.ts'

/** What a server is given. */
export interface ServerSettings {
  args?: string[]
  teardown?: string[]
  env?: Environment
  url?: string
  headers?: Environment
  bearer?: string
}

export interface FoundSecret {
  /** Of the variable, header, flag or parameter. */
  name: string
  value: string
  isGuess: boolean
}

/** The secrets in a server's settings. `isSecret` is the user's own word on a name. */
export function secretsIn(settings: ServerSettings, isSecret: Record<string, boolean> = {}): FoundSecret[] {
  const { args = [], teardown = [], env, url, headers, bearer } = settings
  const saidOf = (name: string): boolean | undefined => isSecret[markerName(name)] ?? isSecret[name]
  const read = (name: string, value: string): FoundSecret[] => {
    if (saidOf(name)) return [{ name, value: withoutScheme(value), isGuess: false }]
    const found = [
      ...judge(name, value),
      ...partsOf(value).flatMap((part) => read(...part)),
      ...inAddresses(name, value),
    ]
    return found.flatMap((secret) =>
      saidOf(secret.name) === false ? [] : { ...secret, isGuess: secret.isGuess && !saidOf(secret.name) },
    )
  }
  const words = [args, teardown].flatMap((line) =>
    line.map((word, index): Setting => {
      const before = line[index - 1] ?? ''
      return [/^--?[\w-]+$/.test(before) && !word.startsWith('-') ? before : '', word]
    }),
  )
  const all = [
    ...words,
    ...Object.entries({ ...env }),
    ['url', url],
    ...Object.entries({ ...headers }),
    ['bearer', bearer],
  ]
  return all
    .flatMap(([name = '', value]) => (value ? read(name, value.trim()) : []))
    .map((secret) => ({ ...secret, name: markerName(secret.name) }))
}

type Setting = [name: string, value: string]

const markerName = (name: string): string => name.replace(/^-+/, '').replace(/\W/g, '_')

const SCHEME = /^(Bearer|Basic|Token|Bot|ApiKey|SSWS|OAuth)\s+/i
const withoutScheme = (value: string): string => value.replace(SCHEME, '')

const PLACE = /^(~|\.\.?)?\/[^+=]*$|^[\w./ -]+\.[a-z]{2,5}$|^[a-z][\w+.-]*:\/\//
/** Names that go with a credential or a record, and are none. */
const LABEL =
  /(name|id|arn|header|prefix|method|mode|scopes?|(project|s3|object|partition|sort|primary|cache|issue|space|public).?key)$/i

/** A whole value, by its name. It is certain only where both the name and the value say so. */
function judge(name: string, given: string): FoundSecret[] {
  const [value, hasScheme] = [withoutScheme(given), /^(Bearer|Basic) \S+$/i.test(given)]
  const said = hasScheme && isOpaque(value) ? 'secret' : readName(name)
  if (said === null || isPlainWord(value) || /^\$\{?\w+\}?$/.test(value)) return []
  const isPlace = PLACE.test(value) && (value.includes('://') || !/[A-Za-z\d]{20}/.test(value))
  const isLabel = said === 'maybe' && !isOpaque(value) && (LABEL.test(name) || /^([A-Za-z]+|\d+)$/.test(value))
  if (isPlace || isLabel) return []
  const isGuess = said === 'maybe' || !(hasScheme || isMadeUp(value))
  const login = /^Basic /i.test(given)
    ? /^[ -~]*?:([ -~]+)$/.exec(Buffer.from(value, 'base64').toString())?.[1]
    : undefined
  return [{ name: name || 'token', value, isGuess }, ...asPassword(name || 'password', login)]
}

/** A password of mere words, such as `shop_admin`, may well be a user's or a database's name too. */
const isMadeUp = (value: string): boolean => isOpaque(value) || (/[^A-Za-z_ .-]/.test(value) && /\D/.test(value))

function asPassword(name: string, value: string | undefined): FoundSecret[] {
  return value && !isPlainWord(value) ? [{ name, value, isGuess: !isMadeUp(value) }] : []
}

const QUOTED = String.raw`"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)'|\{([^{}"]*)\}`
/** `a=b`, `a: b`, `"a": "b"` and `--a b`: in JSON, a query, a header, a connection string or a shell's line. */
const PAIR = new RegExp(
  String.raw`(?<![\w.-])([\w.-]+)(?:["']?\s*(?:=|:(?!//))\s*|(?<=(?:^|\s)--[\w-]+)\s+(?!-))(?=${QUOTED}|((?:(?:Bearer|Basic|Token) )?\S+))`,
  'gi',
)
const LONGEST_READ = 20_000

/** The named values inside a value. One that has no quotes ends where the next pair begins. */
function partsOf(text: string): Setting[] {
  if (text.length > LONGEST_READ) return []
  return [...text.matchAll(PAIR)].flatMap(
    ({ 0: lead, 1: name = '', 2: double, 3: single, 4: braced, 5: bare = '', index }) => {
      const quoted = double?.replace(/\\(["\\/])/g, '$1') ?? single?.replaceAll("''", "'") ?? braced
      if (quoted !== undefined) return [[name, quoted]]
      // In a connection string only a semicolon ends a value.
      const isListed = /;\s*[\w ]+=/.test(text) && lead.includes('=')
      const value = isListed
        ? (text.slice(index + lead.length).split(';')[0] ?? '').trim()
        : bare.replace(/([&;,][\w.%-]+[=:].*|["',;}\]]*)$/, '')
      // Its own pairs are matched in their turn.
      return readName(name) !== null || SCHEME.test(value) || name === '--user' ? [[name, value]] : []
    },
  )
}

const ADDRESS = /\b(?:https?|wss?):\/\/(?:([^\s/:@]+):?@)?[^\s/?#"']+([^\s?#"']*)/g

/** Hosted servers and webhooks take their token as a part of the path, and Sentry takes it as the user. */
function inAddresses(setting: string, text: string): FoundSecret[] {
  const name = /^(-|$)/.test(setting) ? 'url' : setting
  const login = /^(-u|--user|--auth|--basic-auth)$/.test(setting) ? /^[^:]+:(.+)$/.exec(text)?.[1] : undefined
  const passwords = [...passwordsInUrls(text), login].flatMap((value) =>
    asPassword(name === 'url' ? 'password' : name, value),
  )
  const tokens = [...text.matchAll(ADDRESS)].flatMap(([, user = '', path = '']) => [
    ...(isPlainWord(user) ? [] : [user]),
    ...path.split('/').filter(isTokenInPath),
  ])
  return [
    ...passwords,
    ...tokens.filter(({ length }) => length >= MIN_SECRET_LENGTH).map((value) => ({ name, value, isGuess: true })),
  ]
}

function isTokenInPath(part: string, index: number, parts: string[]): boolean {
  // A package at a commit, or a file.
  if (/@|\.[a-z]{2,4}$/.test(part) || isPlainWord(part)) return false
  const isLong = part.length >= 16 && /[A-Za-z]/.test(part) && /\d{3}|[A-Z]/.test(part)
  return isOpaque(part) || isLong || /token|secret/i.test(part) || readName(parts[index - 1] ?? '') !== null
}
