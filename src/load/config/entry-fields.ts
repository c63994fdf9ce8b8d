import { z } from 'zod'
import { UsageError } from '../../system/errors.ts'
import { objectIn } from '../../system/text/json.ts'
import type { Location } from './config-file.ts'
import type { Entry, Listed } from './format.ts'

const word = z.union([z.string(), z.number(), z.boolean()], 'Expected text').transform(String)

/** The kinds of value that an entry's keys hold. */
export const field = {
  text: z.string().optional(),
  words: z.array(word).default([]),
  flag: z.boolean().optional(),
  duration: z.coerce.number('Expected a number').optional(),
  toolNames: z.array(z.string()).optional(),
  variables: z
    .record(
      z.string(),
      word.nullable().transform((value) => value ?? undefined),
    )
    .default({}),
  oauth: z.union([z.boolean(), z.record(z.string(), z.unknown())]).optional(),
}

/** Keys that only label a server. */
const LABELS = /^(name|title|description|icon|version|gallery|notes?|\$schema|[_$]?comments?|\/\/.*)$/

export function refuseEntry({ name, file, location }: Listed, problem: string, key: Location = []): never {
  const place = `${file.path}:${file.lineOf([...location, ...key])}`
  throw new UsageError(`Server "${name}" in ${place} ${problem}\nIt seems to be a config of ${file.client}.`)
}

/** An entry's fields, and a note on every other key but the `harmless` ones, which change nothing in a trial. */
export function readFields<Shape extends z.ZodRawShape>(
  server: Listed,
  shape: Shape,
  harmless: string[] = [],
): { fields: z.output<z.ZodObject<Shape>>; notes: string[] } {
  const given = Object.entries(objectIn(server.value)).filter(([, value]) => value !== null)
  const parsed = z.object(shape).safeParse(Object.fromEntries(given))
  if (!parsed.success) {
    const key = parsed.error.issues[0]?.path.filter((part) => typeof part !== 'symbol')
    const problems = parsed.error.issues.map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`)
    return refuseEntry(server, `is not valid. ${problems.join('; ')}.`, key)
  }
  const unused = given.filter(
    ([key, value]) => value !== false && !Object.hasOwn(shape, key) && !harmless.includes(key) && !LABELS.test(key),
  )
  return {
    fields: parsed.data,
    notes: unused.map(([key]) => `Its config sets "${key}", which has no effect in a trial.`),
  }
}

/** No trial lasts longer than this. */
const DAY_S = 86_400

/** A client's time limit in seconds. Clients take zero for none. */
export function toSeconds(amount: number | undefined, perSecond = 1): number | undefined {
  return amount !== undefined && amount > 0 ? Math.min(amount / perSecond, DAY_S) : undefined
}

export function transportOf(server: Listed, { command, url }: { command?: string; url?: string }): 'stdio' | 'http' {
  if (command) return 'stdio'
  return url ? 'http' : refuseEntry(server, 'needs a "command" for stdio, or a "url" for HTTP.')
}

/** Values with a variable in them are left to the command's flags. */
const literal = z
  .string()
  .regex(/^[^$]+$/)
  .optional()
  .catch(undefined)
const oauthClientField = z
  .object({
    clientId: literal,
    callbackPort: z.number().optional().catch(undefined),
    scopes: z.array(z.string()).or(literal),
  })
  .transform(({ clientId, callbackPort, scopes }) => ({
    clientId,
    callbackPort: callbackPort?.toString(),
    scope: Array.isArray(scopes) ? scopes.join(' ') : scopes,
  }))

/** A client's OAuth settings are those of its own browser login, so a trial uses the login that it has stored itself. */
export function readOAuth(settings: z.infer<typeof field.oauth>): Pick<Entry, 'oauth' | 'oauthClient' | 'notes'> {
  if (typeof settings !== 'object') return { oauth: settings, notes: [] }
  const { enabled, ...rest } = settings
  if (enabled === false) return { oauth: false, notes: [] }
  const keys = Object.keys(rest).filter((key) => rest[key] !== undefined)
  const note = `It signs in with the login that "vitest-trials login" stored, and not with its config's ${keys.join(', ')}.`
  return { oauth: true, oauthClient: oauthClientField.safeParse(rest).data, notes: keys.length > 0 ? [note] : [] }
}
