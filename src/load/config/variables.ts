import { basename, sep } from 'node:path'
import type { Sources } from './format.ts'

/** A client's own variables. Undefined for a name that is not one of them. */
export type OwnVariables = (name: string) => string | undefined

/** Fills in `${NAME}`, `${env:NAME}`, `${NAME:-default}`, `${file:PATH}` and the editors' variables. */
export function fillBraces(text: string, sources: Sources, own?: OwnVariables): string {
  return text.replace(/\$\{([^}]+)\}/g, (_, reference: string) => lookUp(reference, sources, own))
}

function lookUp(reference: string, sources: Sources, own?: OwnVariables): string {
  if (reference.startsWith('file:')) return sources.file(reference.slice('file:'.length))
  const [, name = '', fallback] = /^(?:env:)?(.*?)(?::-(.*))?$/s.exec(reference) ?? []
  const value = own?.(name) ?? placeOf(name, sources) ?? sources.variable(name)
  return (value || fallback) ?? value ?? sources.refuse(describeMissing(name))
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
