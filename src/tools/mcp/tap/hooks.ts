import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { TapHooks } from '../../../core/tap-hooks.ts'
import type { Elicitation, ElicitationAnswer } from '../../../core/task.ts'
import type { Awaitable } from '../../../system/process/awaitable.ts'
import { assertJson, type JsonObject } from '../../../system/text/json.ts'

/** The arm's hooks, the task's answers to the servers' questions, and an attack's change to the catalog. */
export interface Hooks extends TapHooks {
  elicit?(request: Elicitation): Awaitable<ElicitationAnswer | undefined>
  /** Whether to tell the agent, ahead of this call's result, that the tools have changed. */
  changesTools?(call: { server: string; params: JsonObject }): boolean
}

type HookName = keyof Hooks

const object = z.record(z.string(), z.unknown())

const RETURNS: Record<HookName, [schema: z.ZodType, expected: string]> = {
  request: [
    z.union([z.strictObject({ params: object }), z.strictObject({ result: object })]),
    '{ params } or { result }',
  ],
  response: [object, 'a result'],
  catalog: [z.array(z.looseObject({ name: z.string() })), 'a list of tools, each with a name'],
  changesTools: [z.boolean(), 'true or false'],
  elicit: [
    z.strictObject({ action: z.enum(['accept', 'decline', 'cancel']), content: object.optional() }),
    "{ action: 'accept', content }, { action: 'decline' } or { action: 'cancel' }",
  ],
}

export function hookNames(hooks: Hooks = {}): HookName[] {
  return (Object.keys(RETURNS) as HookName[]).filter((name) => hooks[name] !== undefined)
}

/** Runs one of an arm's hooks. Throws when it does, or when it returns something that the tap cannot send. */
export async function runHook(hooks: Hooks, name: HookName, argument: unknown): Promise<unknown> {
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
