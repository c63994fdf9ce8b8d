import { z } from 'zod'
import type { GateEvidence } from '../store/manifest.ts'

export interface Grant {
  /** The arm, and the server where it has several. */
  place: string
  issuer: string
  scopes: string[]
}

const detailsSchema = z.object({
  grants: z.record(z.string(), z.object({ issuer: z.string(), scopes: z.array(z.string()) })),
})

export function grantsOf(gates: GateEvidence[]): Grant[] {
  const { data } = detailsSchema.safeParse(gates.find(({ gate }) => gate === 'auth')?.details)
  return Object.entries(data?.grants ?? {}).map(([place, grant]) => ({ place, ...grant }))
}
