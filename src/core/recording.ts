import { z } from 'zod'
import { isObject, type JsonObject } from '../system/text/json.ts'

export const RECORDING_FILE = 'recording.json'

const callSchema = z.object({
  server: z.string().nullable(),
  tool: z.string(),
  input: z.custom<JsonObject>(isObject),
  /** What the model was shown. */
  result: z.object({ text: z.string(), isError: z.boolean() }).nullable(),
  /** The server's whole text, where the model was shown only a part. */
  sent: z.string().optional(),
  /** The hashes of its images and other binary parts. */
  media: z.array(z.string()).optional(),
  wireMs: z.number().nullable(),
})

const trialSchema = z.object({
  arm: z.string(),
  taskId: z.string(),
  trialN: z.int().positive(),
  /** When it began. */
  at: z.string(),
  prompt: z.string(),
  checks: z.record(z.string(), z.boolean()),
  /** A `followUp` is what the user said to that reply. */
  replies: z.array(
    z.object({ says: z.array(z.string()), calls: z.array(callSchema), followUp: z.string().optional() }),
  ),
})

export const recordingSchema = z.object({
  recordingVersion: z.literal(1),
  experiment: z.string(),
  run: z.string(),
  model: z.string(),
  seed: z.string(),
  toolSearch: z.string(),
  choices: z.record(z.string(), z.string()),
  /** By arm. */
  agents: z.record(z.string(), z.string()),
  definitionTokens: z.record(z.string(), z.number()),
  /** By arm and tool. */
  definitionHashes: z.record(z.string(), z.record(z.string(), z.string())),
  /** The run's trials that did not end by themselves, and so have no whole path to play. */
  leftOut: z.number(),
  trials: z.array(trialSchema),
})

/** What the agents of a run did, and no more: small enough to commit. */
export type Recording = z.infer<typeof recordingSchema>
export type RecordedTrial = z.infer<typeof trialSchema>
export type RecordedCall = z.infer<typeof callSchema>
