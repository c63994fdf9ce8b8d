import { median } from 'd3-array'
import { execa } from 'execa'
import type { Command } from '../src/system/process/protocol.ts'
import { watchMemory } from './memory.ts'

export interface Cost {
  ms: number
  peakMb: number | null
}

/** Times a whole command, which inherits no variable. Throws when it fails. */
export async function measure({ command, args, env, cwd }: Command): Promise<Cost & { output: string }> {
  const child = execa(command, args, { env, cwd, extendEnv: false, stdin: 'ignore', all: true, reject: false })
  const endWatch = watchMemory(child.pid)
  const result = await child
  const peakMb = endWatch()
  if (result.exitCode !== 0) {
    throw new Error(`${result.shortMessage ?? result.command}\n${result.all?.slice(-3000)}`)
  }
  return { ms: result.durationMs, output: result.all, peakMb }
}

export type Side = () => Promise<Cost>

/** Runs the sides in turn, so that drift falls on all alike, and gives each side's medians. */
export async function inTurn<const Sides extends Side[]>(
  rounds: number,
  ...sides: Sides
): Promise<{ [Index in keyof Sides]: Cost }> {
  const rows = sides.map((side) => ({ side, costs: [] as Cost[] }))
  for (let round = 0; round < rounds; round++) {
    for (const { side, costs } of rows) costs.push(await side())
  }
  return rows.map(({ costs }) => medianCost(costs)) as { [Index in keyof Sides]: Cost }
}

function medianCost(costs: Cost[]): Cost {
  return {
    ms: median(costs, ({ ms }) => ms) ?? Number.NaN,
    peakMb: median(costs, ({ peakMb }) => peakMb) ?? null,
  }
}
