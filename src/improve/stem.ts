import { toId } from '../load/tasks/row.ts'

/** A name that a model or a file gave, as the start of an id. It may be empty. */
export function stemOf(name: string, length: number): string {
  return toId(name)
    .slice(0, length)
    .replace(/[\W_]+$/, '')
}
