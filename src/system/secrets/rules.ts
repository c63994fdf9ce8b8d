// What counts as a secret, for definitions, MCP configs and the redactor alike.

/** A shorter secret would match ordinary text. */
export const MIN_SECRET_LENGTH = 8

/** A placeholder such as "password" or "anything". Unless it is declared a secret, it is not redacted as one. */
export function isPlainWord(value: string): boolean {
  return /^[A-Za-z][a-z]{0,11}$/.test(value)
}

/** A name's last word says what it holds: `DB_PASSWORD` is a password, and `PASSWORD_FILE` is a file. */
const CREDENTIAL =
  /(token|secret|pass_?(w|wd|word|phrase)|credential|cookie|(api|access|secret|private|account|signing|encryption|master|subscription|licen[cs]e)_?key)s?$|(^|_)(auth|authorization|bearer|jwt|pat|pwd?|pass)$/
const MAYBE_CREDENTIAL =
  /token(?!i[sz])|secret|pass_?(w|phrase)|credential|cookie|api_?key|(^|_)(pass|pwd)_|(^|_)(key|sig|signature|salt|session|sessionid|sid)$/

/** Tokens as a model counts them, and the settings around a token that are not the token. */
const NO_CREDENTIAL = [
  /(max|min|num|total|input|output|context|prompt|completion|thinking|budget)_?(\w+_)?tokens/,
  /(^|_)max_token$/,
  /tokens?_(limit|count|counter|budget|per|ttl|type|encoding|model|endpoint)(_|$)/,
]

/** What the name of a variable, header, flag or parameter says of its value. */
export function readName(name: string): 'secret' | 'maybe' | null {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|\W/g, '_').toLowerCase()
  const rest = NO_CREDENTIAL.reduce((left, pattern) => left.replace(pattern, '_'), words)
  return CREDENTIAL.test(rest) ? 'secret' : MAYBE_CREDENTIAL.test(rest) ? 'maybe' : null
}

export const isSecretName = (name: string): boolean => readName(name) !== null

/**
 * As in postgres://user:PASSWORD@host, and in Go's user:PASSWORD@tcp(host). People do not escape an `@` or a `/` in it, so
 * it lasts to the last `@` before the query. Digits and a slash are a port and a path.
 */
const URL_PASSWORD = /:\/\/[^\s/:[]*:(?!\d+[/?#])((?:(?![?&]\w+=|:\/\/)[^\s"])+)@|^[\w.-]+:(\S+)@(?:tcp|unix)\(/g

export function passwordsInUrls(text: string): string[] {
  return [...text.matchAll(URL_PASSWORD)].map(([, inUrl, inDsn = '']) => inUrl ?? inDsn)
}

/** Whether a value looks made by a machine, and not of words and numbers that a person chose. */
export function isOpaque(value: string): boolean {
  return (value.match(/[A-Za-z\d]{8,}/g) ?? []).some((run) => {
    const switches = run.match(/[A-Za-z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0
    return switches >= 3 || run.length >= (switches > 0 ? 12 : 20)
  })
}
