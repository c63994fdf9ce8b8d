import type { Variant } from '../../../core/variant.ts'
import type { Lease, Refusal } from '../header-source.ts'
import type { ToolFilter } from '../tool-filter.ts'
import type { WireEntry } from '../wire.ts'
import type { Hooks } from './hooks.ts'

/** One server's tap, for one trial or one gate. */
export interface TapConfig {
  server: string
  /** Null for a stdio server. */
  url: string | null
  sse: boolean
  /** Null when the tap is to add no headers. */
  lease: Lease | null
  delayMs: number
  filter: ToolFilter
  variant?: Variant
  /** The folders that the server is to be told of. None leaves that to the agent. */
  roots: string[]
  /** The hooks that the arm has. */
  hooks: HookName[]
}

/** The worker applies a variant too, since the work on a large result would delay the stamps of other calls. */
export type HookName = keyof Hooks | 'variant'

/** The arguments that start a stdio server behind the tap, or the address that stands for an HTTP server. */
export type TapEntrance = { shellArgs: string[] } | { url: string }

export type TapCommand =
  | { type: 'open'; id: number; config: TapConfig }
  | { type: 'answer'; id: number; ask: number; value: unknown }
  | { type: 'lease'; id: number; lease: Lease }
  | { type: 'close'; id: number }

export type TapEvent =
  | { type: 'opened'; id: number; entrance: TapEntrance }
  | { type: 'entries'; id: number; entries: WireEntry[] }
  | { type: 'hook'; id: number; ask: number; name: HookName; argument: unknown }
  | { type: 'renew'; id: number; ask: number; refusal: Refusal | null }
  | { type: 'failed'; id: number; error: string }
  | { type: 'closed'; id: number }
