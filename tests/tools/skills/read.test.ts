import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { locateSkills, readSkill } from '../../../src/tools/skills/read.ts'
import { loadedBy, loads, onlyReadsSkills } from '../../../src/tools/skills/use.ts'

const GOOD = '---\nname: git\ndescription: For commits.\n---\nUse git.\n'

function folder(files) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'skills-')))
  onTestFinished(() => fs.rmSync(root, { recursive: true }))
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true })
    if (content.linkTo) fs.symlinkSync(content.linkTo, join(root, name))
    else fs.writeFileSync(join(root, name), content, { mode: name.endsWith('.sh') ? 0o755 : 0o644 })
  }
  return root
}

const read = (files) => readSkill(join(folder(files), 'git'))

test.each([
  ['a BOM and CRLF', `\uFEFF${GOOD.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\uFEFF${GOOD}`, 'utf16le')],
  ['a blank first line', `\n${GOOD}`],
  ['no name', GOOD.replace('name: git\n', '')],
  ['a folded description', GOOD.replace('For commits.', '>\n  For\n  commits.')],
  ['fields that only describe it', GOOD.replace('name:', 'license: MIT\nmetadata:\n  version: 1\nname:')],
  ['another field that is not valid YAML', GOOD.replace('name:', 'argument-hint: [a] [b]\nname:')],
])('a SKILL.md with %s reaches every client in one form', (_, text) => {
  const { name, description, files, ignored } = read({ 'git/SKILL.md': text })
  expect([name, description, String(files[0].content), ignored]).toEqual(['git', 'For commits.', GOOD, []])
})

test('a colon in a description and a space in a name are taken', () => {
  const text = '---\nname: Git Helper\ndescription: Use when: a commit\n  is due.\n---\nUse git.'
  expect(read({ 'git/SKILL.md': text })).toMatchObject({
    name: 'Git-Helper',
    description: 'Use when: a commit is due.',
  })
})

test('what would widen a trial is left out, and named', () => {
  const skill = read({ 'git/SKILL.md': GOOD.replace('name:', 'allowed-tools: Write\nmodel: opus\nhooks: {}\nname:') })
  expect([String(skill.files[0].content), skill.ignored]).toEqual([GOOD, ['allowed-tools', 'hooks', 'model']])
})

test('side files come along, but for a repository and secrets', () => {
  const { files } = read({
    'git/SKILL.md': GOOD,
    'git/.env': 'KEY=1',
    'git/.git/HEAD': 'main',
    'git/bin/run.sh': 'true',
    'git/same.md': { linkTo: 'SKILL.md' },
  })
  expect(files.map(({ path, isProgram }) => [path, isProgram])).toEqual([
    ['SKILL.md', false],
    ['bin/run.sh', true],
    ['same.md', false],
  ])
})

test.each([
  [{ 'other/SKILL.md': GOOD }, /no folder at .*git/],
  [{ 'git/notes.md': 'a' }, /git has no SKILL.md. Add one/],
  [{ 'git/skill.md': GOOD }, /Rename skill.md/],
  [{ 'git/commit/SKILL.md': GOOD }, /List each skill's own folder: .*git\/commit/],
  [{ 'git/SKILL.md': '# Git\nUse git.' }, /SKILL.md has no description/],
  [{ 'git/SKILL.md': GOOD.replace('Use git.', '') }, /has no instructions/],
  [{ 'git/SKILL.md': GOOD.replace('git', 'g'.repeat(65)) }, /needs a name of at most 64/],
  [{ 'git/SKILL.md': GOOD.replace('name:', 'disable-model-invocation: true\nname:') }, /no model could load it/],
  [{ 'git/SKILL.md': GOOD, key: 'a', 'git/key': { linkTo: '../key' } }, /git\/key is a link that leads out/],
  [{ 'git/SKILL.md': GOOD, 'git/gone': { linkTo: 'none' } }, /leads nowhere/],
  [{ 'git/SKILL.md': GOOD, 'git/a/loop': { linkTo: '..' } }, /leads back/],
  [{ 'git/SKILL.md': GOOD, 'git/big.bin': Buffer.alloc(21 * 2 ** 20) }, /20 MiB.*at big.bin/],
])('a bad skill is named with its fix: %#', (files, message) => {
  expect(() => read(files)).toThrow(message)
})

test('two skills of one name, and a skill that holds the experiment, are refused', () => {
  const root = folder({ 'a/SKILL.md': GOOD, 'b/SKILL.md': GOOD })
  expect(locateSkills(['a/SKILL.md'], root)).toEqual([join(root, 'a')])
  expect(() => locateSkills(['a', 'b'], root)).toThrow('are both named "git"')
  expect(() => locateSkills(['.'], join(root, 'a'), join(root, 'a/trials.yaml'))).toThrow('could read the answers')
})

const DIR = '/tmp/t/home/.agents/skills/git'

test.each([
  [`cat ${DIR}/SKILL.md`, GOOD, ['git'], true],
  [`cd ${DIR} && sed -n '1,200p' SKILL.md | head`, GOOD, ['git'], true],
  [`nl ${DIR}/SKILL.md`, '1\t---\n     2\tname: git\n     3\tdescription: For commits.', ['git'], true],
  [`cat ${DIR}/SKILL.md; git log`, GOOD, ['git'], false],
  [`cat ${DIR}/SKILL.md`, 'No such file', [], true],
  [`cat ${DIR}/more.md`, 'More.', [], true],
  [`sh ${DIR}/bin/run.sh`, 'Ran.', [], false],
  ['cat package.yaml', GOOD, [], false],
])('%s, giving %j, loads %j; that it is no call under test is %s', (command, text, skills, isOwn) => {
  const call = { server: 'shell', input: { command }, result: { text, isError: false } }
  expect([loadedBy(call), onlyReadsSkills(call)]).toEqual([skills, isOwn])
})

test.each([
  [GOOD, true],
  ['1\t---\n2\tname: git\n3\tdescription: "For commits."', true],
  ['name: git\ndescription: A package of the same name.', false],
  ['./git/SKILL.md', false],
])('a command that names no skill and gives %j loads it: %s', (text, isLoaded) => {
  const call = { input: { command: 'find /tmp -name "SKILL*" -exec cat {} +' }, result: { text, isError: false } }
  expect(loads(call, { name: 'git', description: 'For commits.' })).toBe(isLoaded)
})
