import { z } from 'zod'
import { plantSchema } from '../core/attack-record.ts'
import { expectationFields } from '../core/expectations-schema.ts'
import { keeping } from '../core/keeping.ts'
import { formatVersionSchema } from '../core/record.ts'
import type { Variant } from '../core/variant.ts'
import { isObject } from '../system/text/json.ts'
import { upgradeManifest } from './older/manifest.ts'

const strings = z.record(z.string(), z.string())

/** By arm or task, and then by field. */
const byField = z.record(z.string(), strings)

/** What tells whether an experiment has changed. Each value is a hash. */
const fingerprintSchema = keeping({
  /** Fingerprints of two methods say nothing about each other. */
  method: z.number(),
  arms: byField,
  /** What a task's trials ran. */
  tasks: byField,
  /** What they were graded by. */
  checks: byField,
  /** The experiment's code and its task files, by path from its folder. "." is its own file. */
  files: strings,
  taskFiles: z.array(z.string()),
  /** The same files, as they were at the last regrade. */
  regradedWith: strings.optional(),
  /** By arm: the files that its servers' command lines name, by path from the root. */
  serverFiles: byField,
  /** Those of them that changed while trials ran, and so are not compared. */
  serverOutputs: z.array(z.string()).optional(),
})

/** A real `file` that a trial changed; or a `tool` whose result was steady before the trials, and another after one that wrote. */
const sharedStateSchema = keeping({
  arm: z.string(),
  server: z.string(),
  file: z.string().optional(),
  tool: z.string().optional(),
  before: z.string().optional(),
  after: z.string().optional(),
})
export type SharedState = z.infer<typeof sharedStateSchema>

/** run.json: what a run set out to do, and with what. */
const manifestFields = keeping({
  formatVersion: formatVersionSchema,
  experiment: z.string(),
  runName: z.string(),
  /** The experiment file, relative to the project's root, or its name in a package. */
  definition: z.string(),
  startedBy: z.enum(['run', 'vitest']).default('vitest'),
  settings: keeping({
    model: z.string(),
    script: z.string(),
    toolSearch: z.string(),
    seed: z.string(),
    n: z.number(),
    /** The tasks of a scripted run that have one trial, where others have `n`. */
    playedOnce: z.array(z.string()).optional(),
    timeoutS: z.number().nullable(),
    lifetime: z.string().nullish(),
    startTimeoutS: z.number().nullish(),
    callTimeoutS: z.number().nullish(),
    /** The judge's model and agent, in a live run with a rubric. */
    judge: z.string().optional(),
    /** The path of the recording that was played. */
    replay: z.string().nullish(),
    budgetUsd: z.number(),
    trialBudgetUsd: z.number().optional(),
    choices: strings,
    /** The variables that changed what a live model was asked. Earlier releases do not say. */
    modelSettings: strings.optional(),
    /** The tasks that were selected, whatever the arms and the shard. */
    tasks: z.array(z.string()).default([]),
    /** The tasks that were wanted too, and had nothing for the scripted model to play. */
    skipped: z.array(z.string()).optional(),
  }),
  /** In the definition's order. A null transport is an arm with no server. A shell is none. */
  arms: z.array(
    keeping({
      name: z.string(),
      transport: z.enum(['stdio', 'http', 'mixed']).nullable(),
      /** Format 1 does not list them: an arm had at most one, under the experiment's name. */
      servers: z
        .array(
          keeping({ name: z.string(), transport: z.enum(['stdio', 'http']), isWarm: z.boolean(), delayMs: z.number() }),
        )
        .optional(),
      /** False for a baseline. */
      underTest: z.boolean(),
      agent: z.string().default('claude-code'),
      /** Its model had tools for resources and saved results. In a run that does not say, it had none. */
      followsUp: z.boolean().optional(),
      model: z.string(),
      toolSearch: z.string(),
      delayMs: z.number(),
      /** The programs of its shell, if it has one. */
      commands: z.array(z.string()).optional(),
      variant: z.custom<Variant>(isObject).optional(),
      /** The variant's rules for results, each with where it was written. */
      resultRules: z
        .array(
          keeping({
            tool: z.string(),
            kind: z.enum(['drop', 'keep', 'maxChars']),
            rule: z.string(),
            place: z.string(),
          }),
        )
        .optional(),
    }),
  ),
  tasks: z.array(
    keeping({
      id: z.string(),
      tier: z.number(),
      arms: z.array(z.string()).default([]),
      attack: z.boolean(),
      controlFor: z.string().nullable(),
      plant: plantSchema.optional(),
    }),
  ),
  /** For a replay, what it played. `definitionTokens` are by arm. */
  replay: keeping({
    run: z.string(),
    model: z.string(),
    leftOut: z.number(),
    definitionTokens: z.record(z.string(), z.number()),
    definitionHashes: z.record(z.string(), strings),
  }).optional(),
  /** Every trial that any job selected. */
  cells: z.array(keeping({ arm: z.string(), task: z.string(), trials: z.array(z.number()) })),
  /** Each command that worked on the run. */
  jobs: z.array(keeping({ id: z.string(), startedAt: z.string(), machine: z.string(), concurrency: z.number() })),
  /** Trials were added after a report had been written, or `margin` or `expect` was amended. */
  exploratory: z.boolean(),
  /** Each change to what the run is judged by or may spend, oldest first. The first `before` is what it began with. */
  amendments: z
    .array(
      keeping({
        job: z.string(),
        field: z.enum(['margin', 'expect', 'budgetUsd', 'trialBudgetUsd']),
        before: z.unknown(),
        after: z.unknown(),
      }),
    )
    .default([]),
  /** What a reader must know of edits to the experiment's files since the run began. */
  edits: z.array(z.string()).default([]),
  sharedState: z.array(sharedStateSchema).default([]),
  /** What the experiment's services want a reader of the report to know. */
  notes: z.array(z.string()).default([]),
  /** The experiment's `masks`, each as its source and flags. Earlier releases do not say. */
  masks: z.array(z.tuple([z.string(), z.string()])).optional(),
  margin: z.number(),
  expect: keeping(expectationFields),
  /** The names of the secrets, for the scan. */
  secrets: z.array(z.string()).default([]),
  versions: strings,
  /** One for each arm, which the gates' evidence repeats. */
  hashes: keeping({ arms: strings }),
  fingerprint: fingerprintSchema,
  /** By arm, server and field: a hash of what the server's function gave, or null where that varies. */
  resolved: z.record(z.string(), z.record(z.string(), z.record(z.string(), z.string().nullable()))).optional(),
})

export const manifestSchema = z.preprocess(upgradeManifest, manifestFields)

export type Manifest = z.infer<typeof manifestFields>
export type Fingerprint = Manifest['fingerprint']
export type ResolvedServers = NonNullable<Manifest['resolved']>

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

/** Choosing what a run is judged by after it began is a way to fish for a verdict. */
export function changesJudgement({ field }: Manifest['amendments'][number]): boolean {
  return field === 'margin' || field === 'expect'
}
