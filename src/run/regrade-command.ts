import type { Store } from '../store/store.ts'
import { shellWord } from '../text/escape.ts'
import { shortPath } from '../text/short-path.ts'

export function regradeCommand({ dir }: Store): string {
  return `npx vitest-trials regrade ${shellWord(shortPath(dir))}`
}
