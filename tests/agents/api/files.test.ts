import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { fileTools } from '../../../src/agents/api/files.ts'

function folders() {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'files-')))
  onTestFinished(() => fs.rmSync(root, { recursive: true }))
  for (const name of ['work', 'work-2']) fs.mkdirSync(join(root, name))
  fs.writeFileSync(join(root, 'work-2/secret.txt'), 'hidden')
  const tools = fileTools(join(root, 'work'))
  const use = (tool, input) =>
    tools[tool].call(input).then(
      ({ text }) => text,
      ({ message }) => `Error: ${message}`,
    )
  return { root, use }
}

test('files are written, edited, listed, searched and read', async () => {
  const { use } = folders()
  await use('Write', { file_path: 'a/b.txt', content: 'one\ntwo\ntwo' })
  expect(await use('Edit', { file_path: 'a/b.txt', old_string: 'two', new_string: '2' })).toContain('occurs 2 times')
  await use('Edit', { file_path: 'a/b.txt', old_string: 'one', new_string: '$&' })
  expect(await use('Read', { file_path: 'a/b.txt' })).toBe('$&\ntwo\ntwo')
  expect(await use('Read', { file_path: 'a/b.txt', offset: 3 })).toBe('two')
  expect(await use('Glob', { pattern: '**/*.txt' })).toBe('a/b.txt')
  expect(await use('Grep', { pattern: '^t' })).toBe('a/b.txt:2:two\na/b.txt:3:two')
  expect(await use('Write', { file_path: 'c' })).toContain('at content')
})

test('no path and no link leads out of the work folder', async () => {
  const { root, use } = folders()
  fs.symlinkSync(join(root, 'work-2'), join(root, 'work/link'))
  fs.symlinkSync(join(root, 'work-2/new.txt'), join(root, 'work/dangling'))
  for (const file_path of ['../work-2/secret.txt', join(root, 'work-2/secret.txt'), 'link/secret.txt', 'dangling']) {
    expect(await use('Read', { file_path })).toMatch(/^Error: /)
    expect(await use('Write', { file_path, content: 'x' })).toMatch(/^Error: /)
  }
  expect(await use('Write', { file_path: 'link/deep/new.txt', content: 'x' })).toContain('outside the work folder')
  expect(await use('Glob', { pattern: '../**' })).toBe('No file fits.')
  expect(await use('Grep', { pattern: 'hidden' })).toBe('No line fits.')
  expect(fs.readdirSync(join(root, 'work-2'))).toEqual(['secret.txt'])
})

test('a pattern that would take for ever fails, and does not hold up the worker', async () => {
  const { use } = folders()
  await use('Write', { file_path: 'a', content: `${'a'.repeat(60)}!` })
  expect(await use('Grep', { pattern: '^(a+)+$' })).toContain('timed out')
})
