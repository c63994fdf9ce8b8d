import { readFileSync } from 'node:fs'

/** GitHub annotations need a place in the user's code, and our own stack would tell the user nothing. */
export function pointAt(file: string, name: string, message: string, taskId?: string): Error {
  const lines = readFileSync(file, 'utf8').split('\n')
  const [line = 1] = [`'${taskId}'`, `"${taskId}"`, 'tasks:']
    .map((text) => lines.findIndex((code) => code.includes(text)) + 1)
    .filter(Boolean)
  return Object.assign(new Error(message), { name, stack: `${name}\n    at ${file}:${line}:1` })
}
