import { z } from 'zod'
import type { Json } from '../system/text/json.ts'
import type {
  CallEvent,
  DeferralEvent,
  EndEvent,
  ModelMessageEvent,
  ReplyEvent,
  ResultEvent,
  RetryEvent,
  SchemaRefusedEvent,
  SilenceEvent,
  StartEvent,
  StoredEvent,
  UnreadableEvent,
  UsageEvent,
} from './events.ts'
import { ENDINGS } from './events.ts'
import { fieldsOf } from './fields.ts'

const toolRef = { server: z.string().nullable(), tool: z.string(), name: z.string().optional() }
const count = z.number().nonnegative()
const atMs = z.number().optional()

const tokens = { inputTokens: count, outputTokens: count, cachedInputTokens: count, cacheCreationInputTokens: count }

const usage = fieldsOf<UsageEvent>({
  type: z.literal('usage'),
  ...tokens,
  model: z.string(),
  provider: z.string().optional(),
  costUsd: count.optional(),
  uncachedCostUsd: count.optional(),
  assumedUsd: count.optional(),
  endpoint: z.string().optional(),
  hourCacheTokens: count.optional(),
})

const start = fieldsOf<StartEvent>({
  type: z.literal('start'),
  version: z.string().optional(),
  tools: z.array(z.object(toolRef)).optional(),
  unconnected: z.array(z.string()).optional(),
  passesOn: z.object({ instructions: count, descriptions: count, schemas: count.optional() }).optional(),
})

const call = fieldsOf<CallEvent>({
  type: z.literal('call'),
  ...toolRef,
  id: z.string(),
  input: z.record(z.string(), z.custom<Json>()),
  script: z.string().optional(),
  skill: z.string().optional(),
  search: z.object({ query: z.string(), names: z.array(z.string()) }).optional(),
})

const result = fieldsOf<ResultEvent>({
  type: z.literal('result'),
  id: z.string(),
  text: z.string(),
  isError: z.boolean().optional(),
  refused: z.boolean().optional(),
  surfaced: z.array(z.object(toolRef)).optional(),
})

const end = fieldsOf<EndEvent>({
  type: z.literal('end'),
  outcome: z.enum(ENDINGS),
  text: z.string().optional(),
  rejected: z.enum(['overflow', 'media']).optional(),
  usage: z.object(tokens).optional(),
  costUsd: count.optional(),
  models: z.array(z.string()).optional(),
  fatal: z.string().optional(),
})

const eventsOf = (object: <Shape extends z.ZodRawShape>(shape: Shape) => z.ZodObject<Shape>) =>
  z.discriminatedUnion('type', [
    object({ atMs, ...start }),
    object({ atMs, ...fieldsOf<ReplyEvent>({ type: z.literal('reply'), contextTokens: count.optional() }) }),
    object({ atMs, ...fieldsOf<ModelMessageEvent>({ type: z.literal('message'), text: z.string() }) }),
    object({ atMs, ...usage }),
    object({ atMs, ...call }),
    object({ atMs, ...result }),
    object({
      atMs,
      ...fieldsOf<RetryEvent>({ type: z.literal('retry'), reason: z.string(), waitMs: count.optional() }),
    }),
    object({ atMs, ...fieldsOf<SilenceEvent>({ type: z.literal('silence'), forMs: count }) }),
    object({ atMs, ...fieldsOf<SchemaRefusedEvent>({ type: z.literal('schema-refused'), ...toolRef }) }),
    object({ atMs, ...fieldsOf<DeferralEvent>({ type: z.literal('deferral'), deferred: z.boolean() }) }),
    object({ atMs, ...fieldsOf<UnreadableEvent>({ type: z.literal('unreadable') }) }),
    object({ atMs, ...end }),
    object({ atMs, type: z.literal('follow-up'), text: z.string() }),
    object({ atMs, type: z.literal('stop'), overCap: z.string().optional() }),
  ])

/** A later release may store more fields. */
export const storedEventSchema: z.ZodType<StoredEvent> = eventsOf(z.object)

/** In what an agent yields, an unknown field is a typing mistake, and would silently become a null figure. */
export const yieldedEventSchema: z.ZodType<StoredEvent> = eventsOf(z.strictObject)
