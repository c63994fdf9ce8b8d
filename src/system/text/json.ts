import type { StandardSchemaV1 } from '@standard-schema/spec'

export type Json = string | number | boolean | null | Json[] | JsonObject
export type JsonObject = { [key: string]: Json | undefined }

/** A synchronous Standard Schema, such as one from Zod, Valibot or ArkType. */
export type Schema<T> = StandardSchemaV1<unknown, T>

/** The parsed text, or undefined when it is not JSON. A byte order mark is allowed. */
export function parseJson(text: string): unknown {
  // A missing file is read as this, and an exception is slow.
  if (text === '') return undefined
  try {
    return JSON.parse(text.startsWith('\uFEFF') ? text.slice(1) : text)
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
export function stringsIn(value: unknown, strings: string[] = []): string[] {
  if (typeof value === 'string') strings.push(value)
  else if (Array.isArray(value)) for (const item of value) stringsIn(item, strings)
  else if (isObject(value)) {
    for (const key of Object.keys(value)) {
      strings.push(key)
      stringsIn(value[key], strings)
    }
  }
  return strings
}

/** A copy of a JSON value with every string changed, keys included. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T
  if (!isObject(value)) return value
  const copy: Record<string, unknown> = {}
  for (const key of Object.keys(value)) {
    const [name, item] = [change(key), mapStrings(value[key], change)]
    // Assigning this one would set the prototype, and lose the data.
    if (name === '__proto__') Object.defineProperty(copy, name, { ...PLAIN_PROPERTY, value: item })
    else copy[name] = item
  }
  return copy as T
}

const PLAIN_PROPERTY = { enumerable: true, writable: true, configurable: true }

/** The value if it is a JSON object, and else an empty one. */
export function objectIn(value: unknown): JsonObject {
  return isObject(value) && !Array.isArray(value) ? (value as JsonObject) : {}
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null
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
