import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { TapHooks } from '../../definition/tap-hooks.ts'
import { assertJson } from '../../text/json.ts'
import type { HookName } from './protocol.ts'

const object = z.record(z.string(), z.unknown())

const RETURNS: Record<HookName, [schema: z.ZodType, expected: string]> = {
  request: [
    z.union([z.strictObject({ params: object }), z.strictObject({ result: object })]),
    '{ params } or { result }',
  ],
  response: [object, 'a result'],
  catalog: [z.array(z.looseObject({ name: z.string() })), 'a list of tools, each with a name'],
}

export function hookNames(hooks: TapHooks = {}): HookName[] {
  return (Object.keys(RETURNS) as HookName[]).filter((name) => hooks[name] !== undefined)
}

/** Runs one of an arm's hooks. Throws when it does, or when it returns something that the tap cannot send. */
export async function runHook(hooks: TapHooks, name: HookName, argument: unknown): Promise<unknown> {
  const hook = hooks[name] as (argument: unknown) => unknown
  const given = structuredClone(argument)
  const value = await hook(argument)
  const [schema, expected] = RETURNS[name]
  if (value === undefined) {
    if (isDeepStrictEqual(given, argument)) return undefined
    throw new Error(`It changed its argument and returned nothing, which changes nothing. Return ${expected}.`)
  }
  if (!schema.safeParse(value).success) throw new Error(`It must return ${expected}, or nothing.`)
  assertJson(value, `${name}()`)
  return value
}
