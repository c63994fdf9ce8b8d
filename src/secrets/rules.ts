// What counts as a secret, for definitions, MCP configs and the redactor alike.

/** A shorter secret would match ordinary text, and redacting that would change what the graders see. */
export const MIN_SECRET_LENGTH = 8

/** A placeholder such as "password" or "anything". Unless it is declared a secret, it is not redacted as one. */
export function isPlainWord(value: string): boolean {
  return /^[A-Za-z][a-z]{0,11}$/.test(value)
}

/** Whether a variable, header, flag or query parameter is named as if it held a secret. */
export function isSecretName(name: string): boolean {
  return /token|secret|passw|credential|cookie|(^|[_-]|api)key$|(^|[_-])(auth|pat|pwd)$|^authorization$/i.test(name)
}
