import { sha256 } from '../system/text/digest.ts'

/** The seed that all arms of a block share. Trials count from 1. */
export function trialSeed(experiment: string, seedName: string, taskId: string, trialN: number): string {
  return sha256(`${experiment}:${seedName}:${taskId}:${trialN}`).slice(0, 16)
}

/** Seeded random values. The same calls in the same order give the same values on every arm and machine. */
export interface Random {
  /** A whole number from `min` to `max`, both included. */
  int(min: number, max: number): number
  /** Lower-case hex digits. */
  hex(length: number): string
  pick<T>(items: readonly T[]): T
  /** A shuffled copy. */
  shuffle<T>(items: readonly T[]): T[]
}

export function createRandom(seed: string): Random {
  let draws = 0
  const draw = (): string => sha256(`${seed}:${draws++}`)
  const int = (min: number, max: number): number => {
    if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || max < min) {
      throw new RangeError(`random.int(${min}, ${max}) needs two whole numbers, the smaller first.`)
    }
    return min + Number(BigInt(`0x${draw()}`) % BigInt(max - min + 1))
  }
  return {
    int,
    hex: (length) =>
      Array.from({ length: Math.ceil(length / 64) }, draw)
        .join('')
        .slice(0, length),
    pick: <T>(items: readonly T[]): T => {
      if (items.length === 0) throw new RangeError('random.pick() needs at least one item.')
      return items[int(0, items.length - 1)] as T
    },
    shuffle: (items) =>
      items
        .map((item) => ({ item, rank: draw() }))
        .sort((a, b) => (a.rank < b.rank ? -1 : 1))
        .map(({ item }) => item),
  }
}
