import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { installLineFrom } from '../../../src/system/process/install-line.ts'
import { tempDir } from '../../tools/mcp/support/opened.ts'

const npx = (dependencies) => ({ '_npx/1f/package.json': JSON.stringify({ dependencies }) })

test.each([
  ['checkout', {}, 'npm install -D ai@6'],
  ['app/node_modules/vitest-trials', { 'app/package.json': '{}' }, 'npm install -D ai@6'],
  ['lib/node_modules/vitest-trials', { 'lib/package.json': '{}' }, 'npm install -D ai@6'],
  ['lib/node_modules/vitest-trials', {}, 'npm install -g --prefix TOP ai@6'],
  ['app/node_modules/.pnpm/vitest-trials@0.1.0/node_modules/vitest-trials', {}, 'pnpm add -D ai@6'],
  ['pnpm/global/5/.pnpm/vitest-trials@0.1.0/node_modules/vitest-trials', {}, 'pnpm add -g ai@6'],
  ['app/node_modules/vitest-trials', { 'app/yarn.lock': '' }, 'yarn add -D ai@6'],
  ['app/.yarn/unplugged/vitest-trials-1f/node_modules/vitest-trials', {}, 'yarn add -D ai@6'],
  ['.config/yarn/global/node_modules/vitest-trials', {}, 'yarn global add ai@6'],
  [
    '_npx/1f/node_modules/vitest-trials',
    npx({ ai: '^5.0.0', 'vitest-trials': '^0.1.0' }),
    "npx -p 'vitest-trials@^0.1.0' -p ai@6 vitest-trials …",
  ],
  [
    '_npx/1f/node_modules/vitest-trials',
    npx({ 'vitest-trials': 'file:../../my copy.tgz' }),
    "npx -p 'TOP/my copy.tgz' -p ai@6 vitest-trials …",
  ],
])('from %s, with %j: %s', (place, files, line) => {
  const top = tempDir()
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(top, path)), { recursive: true })
    writeFileSync(join(top, path), content)
  }
  expect(installLineFrom(join(top, place), ['ai@6'])).toBe(line.replace('TOP', top))
})

test("a global install in Node's own prefix names no prefix", () => {
  const dir = resolve(process.execPath, '../../lib/node_modules/vitest-trials')
  expect(installLineFrom(dir, ['ai@6', '@ai-sdk/google@3'])).toBe('npm install -g ai@6 @ai-sdk/google@3')
})
