import type { Store } from '../../store/store.ts'
import { shellWord } from '../../system/text/escape.ts'
import { shortPath } from '../../system/text/short-path.ts'

export function regradeCommand({ dir }: Store): string {
  return `npx vitest-trials regrade ${shellWord(shortPath(dir))}`
}
