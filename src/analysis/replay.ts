import { sum } from 'd3-array'
import type { Replayed, TrialKey } from '../core/record.ts'
import { armsUnderTest, cellsOf, type StoredRun } from '../store/read/run.ts'
import { listSome, plural } from '../system/text/format.ts'
import type { ToolDefinition } from '../tools/mcp/tool-changes.ts'
import { diffByName, hashDefinitions } from '../tools/mcp/tool-changes.ts'

type Change = Record<'recorded' | 'replayed', number | null>

/** A replay beside its recording. It is no sample of a model, so nothing in it is a rate. */
export interface ReplaySummary {
  run: string
  model: string
  /** The recorded run's trials that did not end by themselves. */
  leftOut: number
  trials: number
  /** What a green replay does not show. */
  warnings: string[]
  differences: (TrialKey & NonNullable<Replayed['difference']>)[]
  /** Definitions are for one request. The others are sums over the trials that have both figures. */
  arms: { arm: string; trials: number; definitionTokens: Change; resultTokens: Change; serverMs: Change }[]
}

export function summariseReplay(run: StoredRun, definitions: Map<string, ToolDefinition[]>): ReplaySummary | null {
  const played = run.manifest?.replay
  if (!played) return null
  const trialsOf = (arm: string) =>
    cellsOf(run, arm).flatMap(({ completed }) =>
      completed.flatMap(({ taskId, trialN, replay }) => (replay ? { arm, taskId, trialN, ...replay } : [])),
    )
  const all = run.arms.flatMap(({ name }) => trialsOf(name))
  const rewritten = [...definitions].flatMap(([arm, tools]) => {
    const before = played.definitionHashes[arm]
    return before
      ? diffByName(Object.entries(before), Object.entries(hashDefinitions(tools))).map(({ name }) => name)
      : []
  })
  const [guessed, uncompared] = [all.flatMap((trial) => trial.guessed), sum(all, (trial) => trial.uncompared)]
  const warnings = [
    rewritten.length > 0 &&
      `These tools or instructions were added, removed or changed since the recording, so a model might now act otherwise: ${listSome([...new Set(rewritten)], 10)}.`,
    guessed.length > 0 &&
      `These values are new each time, so they do not count as differences: ${listSome(guessed, 5)}.`,
    uncompared > 0 &&
      `${plural(uncompared, 'image or other binary part was', 'images or other binary parts were')} not compared. A new recording has their hashes.`,
  ]
  return {
    warnings: warnings.filter((warning) => warning !== false),
    run: played.run,
    model: played.model,
    leftOut: played.leftOut,
    trials: all.length,
    differences: all.flatMap(({ arm, taskId, trialN, difference }) =>
      difference ? { arm, taskId, trialN, ...difference } : [],
    ),
    arms: armsUnderTest(run).map((arm) => {
      const trials = trialsOf(arm)
      const change = (amount: keyof Replayed['recorded']): Change => {
        const both = trials.filter(({ recorded, replayed }) => recorded[amount] !== null && replayed[amount] !== null)
        const total = (side: keyof Change) => (both.length === 0 ? null : sum(both, (trial) => trial[side][amount]))
        return { recorded: total('recorded'), replayed: total('replayed') }
      }
      const now = definitions.get(arm)
      const replayed = now ? sum(now, ({ tokens }) => tokens) : null
      const definitionTokens = { recorded: played.definitionTokens[arm] ?? null, replayed }
      const [resultTokens, serverMs] = [change('resultTokens'), change('serverMs')]
      return { arm, trials: trials.length, resultTokens, serverMs, definitionTokens }
    }),
  }
}
