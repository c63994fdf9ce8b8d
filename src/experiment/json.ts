import type { StandardSchemaV1 } from '@standard-schema/spec'

export type Json = string | number | boolean | null | Json[] | JsonObject
export type JsonObject = { [key: string]: Json | undefined }

/** A synchronous Standard Schema, such as one from Zod, Valibot or ArkType. */
export type Schema<T> = StandardSchemaV1<unknown, T>

/** The parsed text, or undefined when it is not JSON. A byte order mark is allowed. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ''))
  } catch {
    return undefined
  }
}

export function validate<T>(schema: Schema<T>, value: unknown): StandardSchemaV1.Result<T> {
  const result = schema['~standard'].validate(value)
  if (result instanceof Promise) throw new Error('json() takes a synchronous schema. Remove its async refinements.')
  return result
}

/** Every string in a value, keys included. */
export function stringsIn(value: unknown): string[] {
  const strings: string[] = []
  const visit = (item: unknown): void => {
    if (typeof item === 'string') strings.push(item)
    else if (Array.isArray(item)) item.forEach(visit)
    else if (typeof item === 'object' && item !== null) Object.entries(item).forEach(visit)
  }
  visit(value)
  return strings
}

/** A copy of a JSON value with every string changed, keys included. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapStrings(item, change)])) as T
}

/** Refuses what JSON would silently change, such as a Map or a Date: graders get the stored copy. */
export function assertJson(value: unknown, path: string): void {
  if (value === undefined || value === null || typeof value === 'string' || typeof value === 'boolean') return
  if (typeof value === 'number' && Number.isFinite(value)) return
  const isPlain = typeof value === 'object' && [Object.prototype, null].includes(Object.getPrototypeOf(value))
  if (!Array.isArray(value) && !isPlain) {
    const kind = typeof value === 'number' ? String(value) : `a ${Object(value).constructor.name}`
    throw new Error(`${path} is ${kind}, which JSON cannot hold. Use plain data, and keep live objects in "state".`)
  }
  for (const [key, item] of Object.entries(value)) assertJson(item, `${path}.${key}`)
}
