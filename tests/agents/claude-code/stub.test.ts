import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { CLAUDE } from '../../../src/agents/claude-code/executable.ts'
import { findCli } from '../../../src/agents/peers.ts'

test('TRIALS_CLAUDE may name the stub that a blocked install script leaves', () => {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'stub-')))
  onTestFinished(() => fs.rmSync(root, { recursive: true }))
  const native = `${CLAUDE.name}-${process.platform}-${process.arch}`
  const manifest = { name: CLAUDE.name, bin: { claude: 'bin/claude.exe' }, optionalDependencies: { [native]: '1' } }
  const files = {
    [`${CLAUDE.name}/package.json`]: manifest,
    [`${CLAUDE.name}/bin/claude.exe`]: '',
    [`${native}/package.json`]: {},
    [`${native}/claude`]: '',
  }
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, 'node_modules', name)
    fs.mkdirSync(dirname(path), { recursive: true })
    fs.writeFileSync(path, JSON.stringify(content), { mode: 0o755 })
  }
  fs.symlinkSync(join(root, 'node_modules', CLAUDE.name, 'bin/claude.exe'), join(root, 'link'))
  expect(findCli(CLAUDE, { root, env: { TRIALS_CLAUDE: './link' } })).toBe(join(root, 'node_modules', native, 'claude'))
})
