// What counts as a secret, for definitions, MCP configs and the redactor alike.

/** A shorter secret would match ordinary text, and redacting that would change what the graders see. */
export const MIN_SECRET_LENGTH = 8

/** A placeholder such as "password" or "anything". Unless it is declared a secret, it is not redacted as one. */
export function isPlainWord(value: string): boolean {
  return /^[A-Za-z][a-z]{0,11}$/.test(value)
}

const SECRET_WORD = /token(?!i[sz])|secret|pass_?(w|phrase)|credential|cookie/
const SECRET_ENDING = /(^|_|api)key$|(^|_)(auth|pat|pwd)$|^(proxy_)?authorization$/

/** Tokens as a model counts them, and the settings around a token that are not the token. */
const NO_CREDENTIAL = [
  /(max|min|num|total|input|output|context|prompt|completion|thinking|budget)_?(\w+_)?tokens/,
  /(^|_)max_token$/,
  /tokens?_(limit|count|counter|budget|per|ttl|type|encoding|model|endpoint)(_|$)/,
]

/** Whether a variable, header, flag or query parameter is named as if it held a secret. */
export function isSecretName(name: string): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|-/g, '_').toLowerCase()
  const rest = NO_CREDENTIAL.reduce((left, pattern) => left.replace(pattern, '_'), words)
  return SECRET_WORD.test(rest) || SECRET_ENDING.test(rest)
}

/** As in postgres://user:PASSWORD@host. */
export function passwordInUrl(text: string): string | undefined {
  return /:\/\/[^/:@]*:([^/@]+)@/.exec(text)?.[1]
}
