import { z } from 'zod'
import { METRICS } from '../definition/experiment.ts'
import { FORMAT_VERSION } from './record.ts'

const strings = z.record(z.string(), z.string())

/** run.json: what a run set out to do, and with what. */
export const manifestSchema = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  experiment: z.string(),
  runName: z.string(),
  /** The experiment file, relative to the project's root, or its name in a package. */
  definition: z.string(),
  settings: z.object({
    model: z.string(),
    script: z.string(),
    toolSearch: z.string(),
    seed: z.string(),
    n: z.number(),
    timeoutS: z.number().nullable(),
    budgetUsd: z.number(),
    choices: strings,
    /** The tasks that were selected, whatever the arms and the shard. */
    tasks: z.array(z.string()).default([]),
  }),
  /** In the definition's order. A null transport is a baseline. */
  arms: z.array(
    z.object({
      name: z.string(),
      transport: z.enum(['stdio', 'http']).nullable(),
      model: z.string(),
      toolSearch: z.string(),
      delayMs: z.number(),
    }),
  ),
  tasks: z.array(
    z.object({
      id: z.string(),
      tier: z.number(),
      arms: z.array(z.string()).default([]),
      attack: z.boolean(),
      controlFor: z.string().nullable(),
    }),
  ),
  /** Every trial that any job selected. */
  cells: z.array(z.object({ arm: z.string(), task: z.string(), trials: z.array(z.number()) })),
  /** Each command that worked on the run. */
  jobs: z.array(z.object({ id: z.string(), startedAt: z.string(), machine: z.string(), concurrency: z.number() })),
  /** Trials were added after a report had been written. */
  exploratory: z.boolean(),
  /** What the experiment's services want a reader of the report to know. */
  notes: z.array(z.string()).default([]),
  margin: z.number(),
  expect: z.object({
    parity: z.boolean().optional(),
    complianceAtMost: z.number().optional(),
    noWorse: z.array(z.object({ arm: z.string(), than: z.string(), metric: z.enum(METRICS).optional() })).optional(),
  }),
  /** The names of the secrets, for the scan. */
  secrets: z.array(z.string()).default([]),
  versions: strings,
  hashes: z.object({ arms: strings, prompts: strings, graders: strings }),
})

export type Manifest = z.infer<typeof manifestSchema>

/** gates/<gate>.json */
export const gateEvidenceSchema = z.object({
  gate: z.string(),
  checkedAt: z.string(),
  /** The hashes of the arms that the gate saw. */
  arms: strings.default({}),
  pass: z.boolean(),
  /** Why the gate failed. */
  problems: z.array(z.string()),
  /** What a reader of the results should know, though the gate passed. */
  notes: z.array(z.string()),
  details: z.unknown(),
})

export type GateEvidence = z.infer<typeof gateEvidenceSchema>
