/**
 * Holm's adjustment for testing m things at once: the i-th smallest p becomes (m − i + 1) p, raised to the one before
 * it and capped at 1. It holds however the tests depend on each other. A null is no test, and stays null.
 */
export function holm(pValues: readonly (number | null)[]): (number | null)[] {
  const tests = pValues.flatMap((p, index) => (p === null ? [] : [{ p, index }])).sort((x, y) => x.p - y.p)
  const adjusted: (number | null)[] = pValues.map(() => null)
  let highest = 0
  tests.forEach(({ p, index }, rank) => {
    highest = Math.max(highest, Math.min(1, (tests.length - rank) * p))
    adjusted[index] = highest
  })
  return adjusted
}
