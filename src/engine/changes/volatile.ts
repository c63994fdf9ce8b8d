import { realpathSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { escapeRegExp } from '../../system/text/escape.ts'

// What differs from job to job though the definition is the same.

const VOLATILE: [RegExp, string][] = [
  [/(?<=(?:127\.0\.0\.1|localhost|0\.0\.0\.0|\[::1?\]|host\.docker\.internal)(?::|%3A)|\bport[= ])\d+/gi, 'PORT'],
  [/(?<=:\/\/[^/:@]*:)[^/@]+(?=@)/g, 'SECRET'],
  [/\[REDACTED:[^\]]*\]/g, 'SECRET'],
  [/\d{4}-\d\d-\d\dT[\d:.-]+Z/g, 'TIME'],
  [/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi, 'ID'],
  // After these signs stands an image's digest or a commit, which says what is run.
  [/(?<![\da-z@#]|sha256:)[\da-f]{12,}(?![\da-z])/gi, 'ID'],
]

/** A text without loopback ports, secrets, times and random ids. It is the same on every machine. */
export function withoutVolatile(text: string): string {
  return VOLATILE.reduce((left, [pattern, name]) => left.replace(pattern, name), text)
}

/** Returns a function that takes this machine's paths out of a text: Node, the project, packages, temp and home. */
export function pathRemover(root: string): (text: string) => string {
  const folders = new Map([
    [homedir(), '~'],
    [tmpdir(), 'TEMP'],
    [realpathSync(tmpdir()), 'TEMP'],
    [root, '.'],
    [process.execPath, 'node'],
  ])
  // Longest first, since one may be inside another.
  const paths = [...folders.keys()].filter((path) => path !== '/').sort((a, b) => b.length - a.length)
  const folder = new RegExp(`(?<![\\w.-])(${paths.map(escapeRegExp).join('|')})(?![\\w.-])`, 'g')
  return (text) =>
    text
      .replace(folder, (path) => folders.get(path) ?? path)
      .replace(/TEMP\/[^\s"',:]*/g, 'TEMP')
      .replace(/[^\s"'=:]*\/node_modules\//g, '')
}
