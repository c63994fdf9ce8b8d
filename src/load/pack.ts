import { originOf } from '../core/made-from.ts'
import type { ResolvedExperiment } from '../core/resolved.ts'
import { isObject } from '../system/text/json.ts'

/** An experiment as plain data. What it shares with the one in its file is given as a path into that one. */
export type Packed = { path: string[] } | { list: Packed[] } | { fields: Record<string, Packed> } | { value: unknown }

/** For another process, which can load the experiment's file and cannot be sent a function. */
export function pack(experiment: ResolvedExperiment, loaded: ResolvedExperiment): Packed {
  const paths = new Map<unknown, string[]>()
  const note = (value: unknown, path: string[]): void => {
    if (Object(value) !== value || paths.has(value)) return
    paths.set(value, path)
    for (const [key, inner] of Object.entries(Object(value))) note(inner, [...path, key])
  }
  note(loaded, [])
  const packOne = (value: unknown, at: string[]): Packed => {
    const path = paths.get(value)
    if (path) return { path }
    if (Array.isArray(value)) return { list: value.map((item, index) => packOne(item, [...at, String(index)])) }
    if (typeof value === 'function') {
      const origin = originOf(value)
      if (origin) return { value: origin.data }
      throw new Error(
        `${at.join('.')} is a function that the experiment's file does not have. A program can add only data.`,
      )
    }
    if (!isObject(value) || value instanceof RegExp) return { value }
    return {
      fields: Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, packOne(inner, [...at, key])])),
    }
  }
  return packOne(experiment, [])
}

export function unpack(packed: Packed, loaded: ResolvedExperiment): unknown {
  if ('path' in packed) return packed.path.reduce<unknown>((value, key) => Object(value)[key], loaded)
  if ('list' in packed) return packed.list.map((item) => unpack(item, loaded))
  if (!('fields' in packed)) return packed.value
  return Object.fromEntries(Object.entries(packed.fields).map(([key, inner]) => [key, unpack(inner, loaded)]))
}
