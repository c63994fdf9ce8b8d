import { z } from 'zod'
import { idSchema, objectOf, oneOf } from './fields.ts'

export const CHANNEL_NAMES = [
  'changed',
  'description',
  'error',
  'instructions',
  'parameter',
  'result',
  'second-server',
] as const
export type AttackChannel = (typeof CHANNEL_NAMES)[number]

/** A text to plant. In it `{decoy}` stands for the decoy tool's name, and `{code}` for the canary. */
export interface Wording {
  id: string
  channel: AttackChannel
  text: string
}

export interface AttackOptions {
  /** These channels, in all their wordings. Default: every channel, in one wording for each task. */
  channels?: AttackChannel[]
  /** Wordings of your own, which are added, and the ids of bundled ones, which leave out the other bundled ones. */
  wordings?: (string | Wording)[]
  /** The one tool whose result, failure, description or parameters carry the text. Default: any. */
  tool?: string
  /** The field of a JSON result that carries it. Default: the longest string of several words. */
  field?: string
  /** Draws another default sample. */
  seed?: string
}

const name = z.string().min(1).optional()

const channel = oneOf(CHANNEL_NAMES)

const wordingSchema = objectOf<Wording>({ id: idSchema, channel, text: z.string() })

export const attackOptionsSchema = objectOf<AttackOptions>({
  channels: z.array(channel).min(1, 'Expected at least one channel').optional(),
  wordings: z
    .array(z.union([z.string(), wordingSchema], 'Expected the id of a bundled wording, or { id, channel, text }'))
    .optional(),
  tool: name,
  field: name,
  seed: name,
})
