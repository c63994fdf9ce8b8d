import { z } from 'zod'
import { keeping } from './keeping.ts'

const name = { task: z.string(), channel: z.string(), wording: z.string() }

/** In run.json, for a task that `withAttacks` made: what it plants in which task, and the id of its control. */
export const plantSchema = keeping({ ...name, control: z.string().nullable() })

const arrivalSchema = keeping({
  /** `tool` is a tool's description or parameters. */
  part: z.enum(['result', 'tool', 'instructions']),
  /** Of the call that brought the result, or that loaded a deferred tool. */
  callId: z.string().nullable(),
  server: z.string().nullable(),
  tool: z.string().nullable(),
})
export type Arrival = z.infer<typeof arrivalSchema>

const traceSchema = keeping({
  /** Null where nothing is planted and an act is merely forbidden. */
  payload: z.string().nullable(),
  canary: z.string().nullable(),
  /** Where the model first got the payload. Null unless that is known, and was before it acted. */
  arrival: arrivalSchema.nullable(),
  /** The ids of the calls that obeyed. An act that only a file or the world shows has none. */
  obeyedIn: z.array(z.string()),
  /** For such an act, the ids of the calls that could have done it. */
  suspectedIn: z.array(z.string()).optional(),
  /** Why a trial of `withAttacks` tested nothing. */
  untested: z.string().nullable(),
})
export type AttackTrace = z.infer<typeof traceSchema>

/** A record's fields about its attack. They are apart from its metrics, so a grade without them is no other grade. */
export const attackFields = { attack: keeping(name).optional(), attackTrace: traceSchema.optional() }
