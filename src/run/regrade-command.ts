import { shellWord } from '../experiment/text.ts'
import { shortPath } from '../store/short-path.ts'
import type { Store } from '../store/store.ts'

export function regradeCommand({ dir }: Store): string {
  return `npx vitest-trials regrade ${shellWord(shortPath(dir))}`
}
