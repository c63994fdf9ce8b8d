import { isDeepStrictEqual } from 'node:util'
import { type ModelInput, modelInputSchema } from '../core/record.ts'
import { SHELL } from '../core/shell.ts'
import { trialPaths } from '../store/layout.ts'
import { cellOf, type StoredRun } from '../store/read/run.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { aroundDifference } from '../system/text/first-difference.ts'
import { listSome } from '../system/text/format.ts'
import type { ArmPair } from './matching.ts'
import { differInKind } from './shells.ts'

export interface InputDifference {
  trialN: number
  /** Which part of the model's input. Null, like the excerpts, when the stored input cannot show it. */
  at: string | null
  /** The text around the first differing character. Null for a side whose input ended before it. */
  a: string | null
  b: string | null
}

export interface Parity {
  task: string
  a: string
  b: string
  pairs: number
  identical: number
  /** Planned blocks where a side has no model input to compare. */
  unchecked: number
  /** `noise`: the arms differ, but so does one arm from its own same-seed repeat. */
  status: 'identical' | 'different' | 'noise' | 'not checked'
  firstDifference: InputDifference | null
}

export function checkParity(run: StoredRun, { a, b, matches }: ArmPair): Parity[] {
  if (differInKind(run.arms, [a, b]) || !isDeepStrictEqual(designOf(run, a), designOf(run, b))) return []
  return matches.map(({ task, blocks }) => {
    const pairs = blocks.flatMap((block) =>
      hasInput(block.a) && hasInput(block.b) && block.a.seed === block.b.seed ? [{ a: block.a, b: block.b }] : [],
    )
    const differing = pairs.filter((pair) => pair.a.modelInputHash !== pair.b.modelInputHash)
    const [first] = differing
    const agreed = pairs.length === 0 ? 'not checked' : 'identical'
    return {
      task,
      a,
      b,
      pairs: pairs.length,
      identical: pairs.length - differing.length,
      unchecked: blocks.length - pairs.length,
      status: first ? (isNoisy(run, task) ? 'noise' : 'different') : agreed,
      firstDifference: first
        ? { trialN: first.a.trialN, ...firstDifference(readInput(run, first.a), readInput(run, first.b)) }
        : null,
    }
  })
}

/** What an arm is meant to change in the model's input: its variant, its skills, and its shell. */
function designOf({ manifest }: StoredRun, name: string): unknown[] {
  const { variant = {}, commands } = manifest?.arms.find((arm) => arm.name === name) ?? {}
  const hashes = manifest?.fingerprint.arms[name] ?? {}
  const hosts = hashes['server.hosts'] ?? hashes[`servers.${SHELL}.hosts`]
  return [variant, hashes.skills, commands && [commands, hosts, manifest?.resolved?.[name]?.[SHELL]]]
}

function hasInput(trial: StoredTrial | undefined): trial is StoredTrial {
  // A server's failure can cut a conversation short at any point.
  return trial?.completed === true && trial.cause !== 'server' && trial.modelInputHash !== null
}

function isNoisy(run: StoredRun, task: string): boolean {
  return run.repeats.some((repeat) => {
    if (repeat.taskId !== task || !hasInput(repeat)) return false
    const original = cellOf(run, repeat.arm, task)?.trials.find(({ seed }) => seed === repeat.seed)
    return hasInput(original) && original.modelInputHash !== repeat.modelInputHash
  })
}

function readInput({ store }: StoredRun, trial: StoredTrial): ModelInput | undefined {
  const input = store.tryJson(trialPaths(trial).modelInput, modelInputSchema)
  // An excerpt could cut a secret in two, and then no redactor would know it.
  return store.redactor.json(input)
}

function firstDifference(a: ModelInput | undefined, b: ModelInput | undefined): Omit<InputDifference, 'trialN'> {
  for (let index = 0; a && b && index < Math.max(a.length, b.length); index++) {
    const [x, y] = [a[index], b[index]]
    if (x?.at === y?.at && x?.text === y?.text) continue
    const at = [...new Set([x?.at, y?.at])].filter((place) => place !== undefined).join(' against ')
    // Texts from different places are shown from their start.
    const near = (own: typeof x, other: typeof y): string | null =>
      own ? aroundDifference(own.text, other?.at === own.at ? other.text : '')[0] : null
    return { at, a: near(x, y), b: near(y, x) }
  }
  return { at: null, a: null, b: null }
}

/** The tasks that have this status, for a sentence. Empty when none has. */
export function tasksWith(status: Parity['status'], rows: Parity[]): string {
  return listSome([...new Set(rows.filter((row) => row.status === status).map(({ task }) => task))])
}
