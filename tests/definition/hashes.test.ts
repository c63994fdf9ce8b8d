import { expect, test } from 'vitest'
import { http as builtHttp, stdio as builtStdio } from 'vitest-trials'
import { hashDefinition } from '../../src/definition/hashes.ts'
import { http, stdio } from '../../src/definition/server.ts'
import { loadDefinition } from '../../src/loader/load.ts'
import { definition } from './definition.ts'

const hashOf = (server, root = '/project') =>
  hashDefinition({ experiment: definition({ arms: { a: { server } } }), root }).arms.a
const made = (args, env = {}) => stdio(({ stateDir }) => ({ command: 'node', args: [...args, stateDir], env }))

test('arms that one function makes differ by what it gives', () => {
  const servers = [
    made([]),
    made(['--slow']),
    made([], { MODE: 'b' }),
    stdio({ command: 'a' }),
    stdio({ command: 'b' }),
    http({ url: 'http://a' }),
    http({ url: 'http://b' }),
  ]
  expect(new Set(servers.map((server) => hashOf(server))).size).toBe(servers.length)
})

test('another checkout, a new token or a random value is no change', () => {
  expect(hashOf(made(['/here/server.js'], { API_TOKEN: 'a' }), '/here')).toBe(
    hashOf(made(['/there/server.js'], { API_TOKEN: 'b' }), '/there'),
  )
  expect(hashOf(http({ url: 'http://a', bearer: 'a' }))).toBe(hashOf(http({ url: 'http://a', bearer: 'b' })))
  const named = stdio(() => ({ command: 'docker', args: [String(Math.random())] }))
  expect(hashOf(named)).toBe(hashOf(named))
})

test('the build changes no hash, since stored runs must go on matching their definitions', () => {
  expect(hashOf(builtStdio({ command: 'a' }))).toBe(hashOf(stdio({ command: 'a' })))
  expect(hashOf(builtHttp({ url: 'http://a' }))).toBe(hashOf(http({ url: 'http://a' })))
  const imported = (configure) => ({ transport: 'stdio', fingerprint: 'f', configure })
  expect(hashOf(imported(() => 1))).toBe(hashOf(imported(() => 2)))
})

test.each(['github', 'playwright'])("a checkout's run of %s fits the installed package's definition", async (name) => {
  const sources = [`experiments/${name}/experiment.ts`, `vitest-trials/experiments/${name}`]
  const [written, built] = await Promise.all(sources.map((source) => loadDefinition(source, process.cwd())))
  expect(hashDefinition(built)).toEqual(hashDefinition(written))
})
