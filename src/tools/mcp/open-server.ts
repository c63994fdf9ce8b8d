import type { Endpoint } from '../../core/endpoint.ts'
import type { Confinement } from '../shell/run-confined.ts'
import type { HeaderSource } from './header-source.ts'
import type { Listener } from './listener.ts'
import type { Reality } from './reality.ts'
import type { ToolFilter } from './tool-filter.ts'

export interface OpenServer {
  name: string
  endpoint: Endpoint
  /** The folder that a stdio server starts in; null for the agent's own. */
  cwd: string | null
  /** What its config keeps from the agent. */
  filter: ToolFilter
  /** Null unless real data may be behind it, and the user has not allowed writes. */
  guarded: Reality | null
  /** Whether the user knows that trials share it: they allow its writes, or it is one process for the whole run. */
  mayShare: boolean
  /** With `data`: the real files that its settings name, and that are not among them. */
  uncopied: string[]
  /** The copies of its data that are folders, where it is to work. */
  roots: string[]
  notes: string[]
  delayMs: number
  /** The process, for an HTTP server that the run started. */
  listener: Listener | null
  /** Who issued its OAuth token, and for which scopes; null without OAuth. */
  grant: { issuer: string; scopes: string[] } | null
  /** For the server that stands for a shell. */
  confinement?: Confinement
  /** Of the headers that the tap adds. */
  headerSource: HeaderSource | null
}
