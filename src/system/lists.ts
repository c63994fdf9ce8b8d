import { groups } from 'd3-array'

/** The first item of each kind, in order. */
export function firstOfEach<T>(items: T[], kindOf: (item: T) => unknown): T[] {
  return groups(items, kindOf).flatMap(([, same]) => same.slice(0, 1))
}

/** The texts that the items have, each once and sorted. */
export function distinct<T>(items: T[], read: (item: T) => string | string[] | null): string[] {
  return [...new Set(items.flatMap((item) => read(item) ?? []))].sort()
}

/** `stem`, or else `stem-2` and so on: the first that is not `taken`, in any letter case. */
export function freeName(stem: string, taken: string[], joint = '-'): string {
  let name = stem
  for (let count = 2; taken.some((other) => other.toLowerCase() === name.toLowerCase()); count++)
    name = `${stem}${joint}${count}`
  return name
}

/** The length to cut texts to so that together they fit: short ones leave their share to the others. */
export function longestThatFits(texts: string[], room: number): number {
  const lengths = texts.map(({ length }) => length).sort((x, y) => x - y)
  let left = room
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index))
    if (length > share) return share
    left -= length
  }
  return room
}
