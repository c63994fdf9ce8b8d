import { isObject } from './json.ts'

const MOST_FIELDS = 3
/** Shares of a result. A field with more than the larger, in fields of its own, is the answer itself. */
const [LEAST_SHARE, LARGEST_PART] = [0.05, 0.6]
/** Many APIs give each object dozens of these, and no one of them is large. */
const LINKS = '**.*_url'

/** The fields of a JSON value that take the most characters, each by the path that a variant would drop. */
export function heaviestFields(result: unknown): { path: string; share: number }[] {
  const fields = new Map<string, { length: number; hasFields: boolean }>()
  const withoutLinks = (name: string, value: unknown): unknown => (name.endsWith('_url') ? undefined : value)
  const add = (value: unknown, above: string | undefined): void => {
    if (Array.isArray(value)) for (const item of value) add(item, above)
    else if (isObject(value)) {
      for (const [name, inner] of Object.entries(value)) {
        const path = name.endsWith('_url') ? LINKS : above === undefined ? name : `${above}.${name}`
        const field = fields.get(path) ?? { length: 0, hasFields: false }
        field.length += JSON.stringify({ [name]: inner }, path === LINKS ? undefined : withoutLinks).length - 1
        field.hasFields ||= [inner].flat().some(isObject)
        fields.set(path, field)
        if (path !== LINKS) add(inner, path)
      }
    }
  }
  add(result, undefined)
  const whole = JSON.stringify(result)?.length ?? 0
  const heavy = [...fields]
    .map(([path, { length, hasFields }]) => ({ path, share: length / whole, hasFields }))
    .filter(({ path, share, hasFields }) => path !== '' && share >= LEAST_SHARE && !(hasFields && share > LARGEST_PART))
    .sort((x, y) => y.share - x.share)
  const isInside = (inner: string, outer: string): boolean => inner.startsWith(`${outer}.`)
  const precise = heavy.filter(
    (outer) => !heavy.some(({ path, share }) => isInside(path, outer.path) && share > outer.share / 2),
  )
  return precise
    .filter(({ path }) => !precise.some((outer) => isInside(path, outer.path)))
    .slice(0, MOST_FIELDS)
    .map(({ path, share }) => ({ path, share }))
}
