import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { builtModule } from '../../src/system/process/package.ts'

/** The packages that a built module loads before its first line runs. */
function packagesOf(file, seen = new Set()) {
  if (seen.has(file)) return []
  seen.add(file)
  const imports = readFileSync(file, 'utf8').matchAll(/^(?:import|export)(?: .* from)? "(?!node:)(.+)";$/gm)
  return [...imports].flatMap(([, name]) => (name[0] === '.' ? packagesOf(join(dirname(file), name), seen) : name))
}

test.each([
  ['guard', []],
  ['tap', []],
  ['cases', ['vitest', 'zod']],
  ['index', ['zod']],
])('%s starts with no library but %j', (entry, allowed) => {
  const loaded = packagesOf(builtModule(entry))
  expect(loaded.filter((name) => !allowed.includes(name))).toEqual([])
  expect(loaded.includes('zod')).toBe(allowed.includes('zod'))
})
