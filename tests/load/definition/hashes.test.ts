import { join } from 'node:path'
import { expect, test } from 'vitest'
import { http as builtHttp, stdio as builtStdio } from 'vitest-trials'
import { http, stdio } from '../../../src/core/server.ts'
import { hashDefinition, hashForRun } from '../../../src/engine/changes/hashes.ts'
import { loadDefinition } from '../../../src/load/load.ts'
import { openRun } from '../../../src/store/open.ts'
import { definition, task } from './definition.ts'

const SCRIPTED = { hashVersion: 2, settings: { model: 'scripted', script: 'careful' } }
const hashesOf = (changes, run = SCRIPTED) => hashForRun({ experiment: definition(changes), root: '/project' }, run)
const hashOf = (arm, run) => hashesOf({ arms: { a: arm } }, run).arms.a

test('each part of an arm is part of its hash', () => {
  const [server, other] = [stdio(() => ({ command: 'a' })), stdio(() => ({ command: 'b' }))]
  const arms = [
    {},
    { server },
    { server: other },
    { server: http({ url: 'http://a' }) },
    { server: http({ url: 'http://a' }, { delayMs: 5 }) },
    { servers: { one: server } },
    { servers: { one: server, two: other } },
    { servers: { two: other, one: server } },
    { systemPrompt: 'Be brief.' },
    { tap: { response: () => 1 } },
    { tap: { response: () => 2 } },
    { agent: { name: 'mine', run: () => 1 } },
    { agent: { name: 'mine', run: () => 2 } },
    { builtIns: ['Read'] },
    { version: 1 },
    { version: 2 },
  ]
  expect(new Set(arms.map((arm) => hashOf(arm))).size).toBe(arms.length)
})

test("hashing calls none of the user's functions", () => {
  let calls = 0
  hashOf({ server: stdio(() => ({ command: String(calls++) })) })
  expect(calls).toBe(0)
})

test('only the script that a run plays is part of it', () => {
  const scriptsOf = (script, run) => hashesOf({ tasks: [task('one', { script })] }, run).scripts
  const careful = () => 'a'
  expect(scriptsOf({ careful, gullible: () => 'b' })).toEqual(scriptsOf(careful))
  expect(scriptsOf(() => 'b')).not.toEqual(scriptsOf(careful))
  expect(scriptsOf(careful, { hashVersion: 2, settings: { model: 'live', script: 'careful' } })).toBeUndefined()
})

test.each([1, 2])('in hashes of version %i, a stated version is a change and the build is none', (hashVersion) => {
  const run = { ...SCRIPTED, hashVersion }
  expect(hashOf({ version: 'b' }, run)).not.toBe(hashOf({}, run))
  const [plain, stated] = [{}, { version: 2 }].map((more) => hashesOf({ tasks: [task('one', more)] }, run).prompts)
  expect(stated).not.toEqual(plain)

  const ofServer = (server) => hashOf({ server }, run)
  expect(ofServer(builtStdio({ command: 'a' }))).toBe(ofServer(stdio({ command: 'a' })))
  expect(ofServer(builtHttp({ url: 'http://a' }))).toBe(ofServer(http({ url: 'http://a' })))
  const imported = (configure) => ({ transport: 'stdio', fingerprint: 'f', configure })
  expect(ofServer(imported(() => 1))).toBe(ofServer(imported(() => 2)))
})

test('a run of the first release still has the hashes of its definition', async () => {
  const released = join(process.cwd(), 'tests/released/37dc732')
  const { manifest } = openRun(join(released, 'whole'))
  expect(hashForRun(await loadDefinition('experiment.ts', join(released, 'project')), manifest)).toEqual(
    manifest.hashes,
  )
})

test.each(['github', 'playwright'])("a checkout's run of %s fits the installed package's definition", async (name) => {
  const sources = [`experiments/${name}/experiment.ts`, `vitest-trials/experiments/${name}`]
  const [written, built] = await Promise.all(sources.map((source) => loadDefinition(source, process.cwd())))
  expect(hashDefinition(built)).toEqual(hashDefinition(written))
  expect(hashForRun(built, SCRIPTED).scripts).toEqual(hashForRun(written, SCRIPTED).scripts)
})
