import { escapeRegExp } from './escape.ts'

/** Whether a whole name fits a pattern in which `*` stands for any text. */
export function matchesWildcard(pattern: string, name: string): boolean {
  return new RegExp(`^${pattern.split('*').map(escapeRegExp).join('.*')}$`).test(name)
}
