import { basename, sep } from 'node:path'
import type { Sources } from './format.ts'

/** A client's own variables. Undefined for a name that is not one of them. */
export type OwnVariables = (name: string) => string | undefined

/** Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`. */
export function fillVariables(text: string, read: OwnVariables, refuse: (problem: string) => never): string {
  return text.replace(/\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
    const value = read(name)
    return (value || fallback) ?? value ?? refuse(describeMissing(name))
  })
}

/** The same with `${file:PATH}` and the editors' variables. */
export function fillBraces(text: string, sources: Sources, own?: OwnVariables): string {
  const read = (name: string): string | undefined =>
    name.startsWith('file:')
      ? sources.file(name.slice('file:'.length))
      : (own?.(name) ?? placeOf(name, sources) ?? sources.variable(name))
  return fillVariables(text, read, sources.refuse)
}

function placeOf(name: string, { folder, home }: Sources): string | undefined {
  if (['workspaceFolder', 'workspaceRoot', 'CLAUDE_PROJECT_DIR'].includes(name)) return folder
  if (name === 'workspaceFolderBasename') return basename(folder)
  if (name === 'userHome') return home
  return name === 'pathSeparator' || name === '/' ? sep : undefined
}

function describeMissing(name: string): string {
  const fix = name.includes(':')
    ? 'Only an editor can ask for that. Use an environment variable in its place.'
    : 'Set it in the environment, or in .env. It may be empty.'
  return `needs \${${name}}. ${fix}`
}

/** The environment variable that stands in for a value which the client would ask its user for. */
export function variableFor(prefix: string, id: string): string {
  return `${prefix}_${id.replace(/\W/g, '_').toUpperCase()}`
}
