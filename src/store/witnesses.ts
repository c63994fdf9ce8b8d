import type { Transcript } from '../agents/transcript.ts'
import type { Metrics } from '../core/record.ts'
import type { WireEntry } from '../tools/mcp/wire.ts'

export interface StoredWitnesses {
  transcript: Transcript
  wire: WireEntry[]
  /** The record's metrics that cannot be measured again from these two. A regrade keeps them. */
  settled: Partial<Metrics>
}
