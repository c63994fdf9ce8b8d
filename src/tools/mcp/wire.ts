import { z } from 'zod'
import type { JsonObject } from '../../system/text/json.ts'
import { isObject } from '../../system/text/json.ts'

// What the tap saw. One entry is one line of `<n>.wire.jsonl`.

const side = z.enum(['agent', 'server'])
const json = z.custom<JsonObject>(isObject)

const shared = {
  /** In the tap, on the clock of `monotonicNow`. Once stored, since the agent's start. */
  atMs: z.number(),
  server: z.string(),
  /** Which start of a stdio server, or which HTTP request, this belongs to. */
  link: z.number(),
}

export const wireEntrySchema = z.discriminatedUnion('type', [
  z.object({ ...shared, type: z.literal('start') }),
  z.object({
    ...shared,
    type: z.literal('message'),
    /** `tap`: an answer given in the server's place. */
    from: z.enum(['agent', 'server', 'tap']),
    bytes: z.number(),
    message: json,
    /** On the older HTTP+SSE transport: the link of the event stream that is to bring its answer. */
    stream: z.number().optional(),
    /** What was passed on in its place. */
    changedTo: json.optional(),
    /** On a result for which the arm's variant has rules: those that found something to act on. */
    matched: z.array(z.string()).optional(),
    /** The time that the arm's hooks and variant held it. */
    heldMs: z.number().optional(),
    /** The size of the result that the agent got. */
    resultBytes: z.number().optional(),
    /** It was over a limit of the log, so only its id, method and tool are kept. */
    omitted: z.boolean().optional(),
  }),
  z.object({
    ...shared,
    /** `stray`: a line or a body that is no message. `partial`: the same, cut off by the end of its stream. */
    type: z.enum(['stray', 'partial']),
    from: side,
    bytes: z.number(),
    text: z.string().optional(),
  }),
  z.object({ ...shared, type: z.literal('http'), method: z.string(), status: z.number() }),
  // The request waited for new credentials: after a refusal with `status`, or because they had run out.
  z.object({ ...shared, type: z.literal('renewed'), status: z.number().nullable(), heldMs: z.number() }),
  z.object({ ...shared, type: z.literal('closed'), by: side, error: z.string().optional() }),
  z.object({ ...shared, type: z.literal('exit'), code: z.number().nullable(), detail: z.string().optional() }),
  z.object({ ...shared, type: z.literal('limit') }),
])

export type WireEntry = z.infer<typeof wireEntrySchema>
export type WireMessage = Extract<WireEntry, { type: 'message' }>
export type Side = z.infer<typeof side>
