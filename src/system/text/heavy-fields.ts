import { isObject } from './json.ts'

const MOST_FIELDS = 3
const LEAST_SHARE = 0.1
const DEEPEST = 8

/** The plain fields of a JSON value that take the most characters, by their paths. A list adds no step to a path. */
export function heaviestFields(json: unknown): { path: string; share: number }[] {
  const sizes = new Map<string, number>()
  const visit = (value: unknown, path: string[]): void => {
    if (isObject(value) && path.length < DEEPEST) {
      for (const [key, item] of Object.entries(value)) visit(item, Array.isArray(value) ? path : [...path, key])
    } else if (path.length > 0) {
      const size = JSON.stringify(value).length + (path.at(-1)?.length ?? 0) + '"":,'.length
      sizes.set(path.join('.'), (sizes.get(path.join('.')) ?? 0) + size)
    }
  }
  visit(json, [])
  const whole = JSON.stringify(json)?.length ?? 0
  return [...sizes]
    .map(([path, size]) => ({ path, share: Math.min(1, size / whole) }))
    .filter(({ share }) => share >= LEAST_SHARE)
    .sort((x, y) => y.share - x.share)
    .slice(0, MOST_FIELDS)
}
