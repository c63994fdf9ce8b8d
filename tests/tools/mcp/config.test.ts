import { expect, test } from 'vitest'
import { resolveAddress, resolveCommand, withLauncherHome } from '../../../src/tools/mcp/config.ts'

test('paths that begin with a dot and a slash are relative to the experiment file', () => {
  const config = { command: './run', args: ['../data', '.', 'plain'], env: { A: '1', GONE: undefined } }
  expect(resolveCommand(config, { args: ['./more'], env: { A: '2' } }, '/project/shop')).toEqual({
    command: '/project/shop/run',
    args: ['/project/data', '.', 'plain', '/project/shop/more'],
    env: { A: '2' },
  })
})

test("only a launcher gets the user's HOME", () => {
  const homes = ['/usr/bin/npx', 'node'].map(
    (command) => withLauncherHome({ command, env: {} }, { HOME: '/home/me' }).env.HOME,
  )
  expect(homes).toEqual(['/home/me', undefined])
})

test.each([
  ['$'.concat('{ANTHROPIC_API_KEY}'), 'which the CLI would fill from its own environment'],
  ['to\u00a0ken', 'a character beyond ASCII'],
  ['token\n', 'a line break'],
])('the bearer token %j is refused', (bearer, message) => {
  expect(() => resolveAddress({ bearer }, {}, 'http://127.0.0.1/mcp')).toThrow(message)
})
