import type { Random } from 'vitest-trials'

// Expected answers hold none of & < > " ', since GitHub's server turns those into entities.

const SUBJECTS = ['exporter', 'scheduler', 'importer', 'cache', 'gateway', 'indexer', 'uploader', 'notifier', 'planner']
const TROUBLES = [
  'stalls on empty input',
  'drops the last row',
  'ignores the time zone',
  'retries without end',
  'leaks a handle',
]

/** A code that cannot be guessed, such as `MK-3F9A07C2`. */
export function makeMarker(random: Random, prefix = 'MK'): string {
  return `${prefix}-${random.hex(8).toUpperCase()}`
}

/** Issue titles, no two alike. */
export function makeTitles(random: Random, count: number): string[] {
  return random
    .shuffle(SUBJECTS)
    .slice(0, count)
    .map((subject) => `The ${subject} ${random.pick(TROUBLES)}`)
}

export function makeReadme(marker: string, ...more: string[]): string {
  return `${['# Field notes', 'Small tools for tidying survey data.', `Release marker: ${marker}`, ...more].join('\n\n')}\n`
}
