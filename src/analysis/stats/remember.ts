const MOST_REMEMBERED = 10_000

/** The same function, which keeps its answers. A run of many arms asks for the same few quantiles thousands of times. */
export function remembering<Result>(compute: (x: number, y: number) => Result): (x: number, y: number) => Result {
  const answers = new Map<number, Map<number, Result>>()
  let size = 0
  return (x, y) => {
    const known = answers.get(x)?.get(y)
    if (known !== undefined) return known
    if (++size % MOST_REMEMBERED === 0) answers.clear()
    const answer = compute(x, y)
    answers.set(x, (answers.get(x) ?? new Map<number, Result>()).set(y, answer))
    return answer
  }
}
