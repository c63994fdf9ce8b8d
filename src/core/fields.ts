import { z } from 'zod'
import { suggest } from '../system/text/suggest.ts'
import type { ToolSearchMode } from './agent.ts'
import type { Defaults } from './defaults.ts'
import { SCRIPT_NAMES } from './script.ts'

// Values that definitions and settings share. Each message completes "Expected …".

type Shape<T> = { [Key in keyof Required<T>]: undefined extends T[Key] ? OptionalOf<T, Key> : z.ZodType<T[Key]> }
type OptionalOf<T, Key extends keyof T> = z.ZodOptional<z.ZodType<T[Key]>>

/**
 * The schemas of a type's fields. The compiler refuses a field that is missing, one that the type lacks, and one whose
 * values the type would not allow, so a type and its schema cannot drift apart.
 */
export function fieldsOf<T>(shape: Shape<T>): Shape<T> {
  return shape
}

/** An object with exactly a type's fields, held to the type as by `fieldsOf`. */
export function objectOf<T>(shape: Shape<T>, message?: string): z.ZodType<T> {
  const error = (issue: z.core.$ZodRawIssue): string | undefined => {
    if (issue.code !== 'unrecognized_keys') return issue.code === 'invalid_type' ? message : undefined
    const fields = Object.keys(shape)
    const advise = (key: string): string => suggest(key, fields) || ` Known: ${fields.join(', ')}.`
    return issue.keys.map((key) => `${JSON.stringify(key)} is not a field here.${advise(key)}`).join('\n')
  }
  return z.strictObject(shape as z.ZodRawShape, { error }) as z.ZodType as z.ZodType<T>
}

const expected = (what: string): { error: string } => ({ error: `Expected ${what}` })

/** Ids become folder names, tags and parts of tool names. */
export const idSchema = z
  .string(expected('a name'))
  .regex(
    /^[A-Za-z0-9](?:[\w.-]{0,78}[A-Za-z0-9])?$/,
    expected('up to 80 letters, digits, "_", "-" and ".", with a letter or digit at each end'),
  )

export function oneOf<const Values extends readonly string[]>(
  values: Values,
): z.ZodEnum<z.core.util.ToEnum<Values[number]>> {
  return z.enum(values, expected(`one of: ${values.join(', ')}`))
}

const TOOL_SEARCH_MODES = expected('one of: false, true, auto, auto:N (N from 0 to 100), unset')

export const toolSearchSchema = z
  .string(TOOL_SEARCH_MODES)
  .regex(/^(false|true|unset|auto(:(100|[1-9]?\d))?)$/, TOOL_SEARCH_MODES) as z.ZodType as z.ZodType<ToolSearchMode>

export const modelSchema = z
  .string()
  .regex(/^\w\S*$/, expected('"scripted" or a model name, such as claude-sonnet-4-6'))

function wholeNumber(min: number, max: number): z.ZodNumber {
  const message = expected(`a whole number from ${min} to ${max}`)
  return z.number(message).int(message).min(min, message).max(max, message)
}

function amount(unit: string, max: number): z.ZodNumber {
  const message = expected(`a number of ${unit} above 0, up to ${max}`)
  return z.number(message).positive(message).max(max, message)
}

export const MAX_CASES = 50_000

export const secondsSchema = amount('seconds', 86_400)

export const apiAgentShape = {
  maxSteps: z.int().positive().optional(),
  maxOutputTokens: z.int().positive().optional(),
  temperature: z.number().min(0).max(2).optional(),
  seed: z.int().optional(),
}

/** The settings that a definition may give defaults for. */
export const defaultsShape = {
  n: wholeNumber(1, MAX_CASES),
  seed: z.string().min(1),
  model: modelSchema,
  script: oneOf(SCRIPT_NAMES),
  toolSearch: toolSearchSchema,
  concurrency: wholeNumber(1, 64),
  timeoutS: secondsSchema,
  budgetUsd: amount('dollars', 1_000_000),
  trialBudgetUsd: amount('dollars', 1_000_000),
  budgetTokens: wholeNumber(1, 1e12),
  retries: wholeNumber(0, 10),
  failOn: oneOf(['failure', 'error']),
} satisfies { [Key in keyof Required<Defaults>]: z.ZodType<Defaults[Key]> }

/** Marks what only TypeScript can give. The JSON Schema of trials.yaml leaves it out. */
export function inCode<T extends z.ZodType>(schema: T): T {
  return schema.meta({ inCode: true })
}

export function callback<T>(): z.ZodType<T> {
  return inCode(
    z.custom<T>((value) => typeof value === 'function', 'Expected a function, which takes an experiment in TypeScript'),
  )
}
