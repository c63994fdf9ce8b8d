import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { Copies } from '../../../src/tools/mcp/data/copies.ts'
import { Originals } from '../../../src/tools/mcp/data/originals.ts'
import { findReality } from '../../../src/tools/mcp/reality.ts'
import { tempDir } from './support/opened.ts'

function project(files) {
  const dir = tempDir()
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(dir, name)), { recursive: true })
    fs.writeFileSync(join(dir, name), text)
  }
  const originals = new Originals(tempDir, [])
  const give = async (data, server) => {
    const root = tempDir()
    const copies = new Copies(originals, { root, workDir: join(root, 'work') }, { root: dir, dir, env: { HOME: dir } })
    return { copies, ...(await copies.give(data, { command: 'x', args: [], env: {}, cwd: dir, ...server }, 'server')) }
  }
  return { dir, give, read: (name) => fs.readFileSync(join(dir, name), 'utf8') }
}

test("SQLite's side files are copied, and a write to one is a change to the database", async () => {
  const { give, read } = project({ 'shop.db': 'pages', 'shop.db-wal': 'log', 'shop.db-shm': 'index' })
  const { copies, cwd } = await give(['shop.db'])
  expect([fs.readFileSync(`${cwd}/shop.db-wal`, 'utf8'), fs.existsSync(`${cwd}/shop.db-shm`)]).toEqual(['log', false])
  expect(await copies.changed()).toEqual([])
  fs.appendFileSync(`${cwd}/shop.db-wal`, ' more')
  expect([await copies.changed(), read('shop.db-wal')]).toEqual([['shop.db'], 'log'])
})

test('a write through a link that leads out of a folder stays in the copy', async () => {
  const { dir, give, read } = project({ 'notes/a.txt': 'a', 'elsewhere/b.txt': 'b' })
  fs.symlinkSync('../elsewhere', join(dir, 'notes/linked'))
  const { copies, args, roots } = await give(['notes'], { args: [join(dir, 'notes')] })
  fs.writeFileSync(`${args[0]}/linked/b.txt`, 'new')
  fs.rmSync(`${args[0]}/a.txt`)
  expect([roots, await copies.changed()]).toEqual([args, ['notes/a.txt', 'notes/linked/b.txt']])
  expect([read('notes/a.txt'), read('elsewhere/b.txt')]).toEqual(['a', 'b'])
})

test('a .git file is copied only if its repository is', async () => {
  const { give } = project({
    'tree/.git': 'gitdir: /real/.git/worktrees/tree\n',
    'tree/lib/.git': 'gitdir: ../modules/lib\n',
  })
  const { copies, cwd } = await give(['tree'])
  expect(['tree/.git', 'tree/lib/.git'].map((path) => fs.existsSync(join(cwd, path)))).toEqual([false, true])
  expect(await copies.changed()).toEqual([])
})

test.each(['--db=DIR/shop.db', 'sqlite:///DIR/shop.db?mode=rw', '~/shop.db', 'DIR/sub/../shop.db'])(
  'the path in %s leads to the copy',
  async (word) => {
    const { dir, give } = project({ 'shop.db': 'pages', 'sub/x': '' })
    const { copies, args } = await give(['shop.db'], { args: [word.replace('DIR', dir)], cwd: null })
    expect(args[0]).toContain(copies.paths[0])
  },
)

test('every trial starts from the data as the run first saw it', async () => {
  const { dir, give } = project({ 'shop.db': 'first' })
  await give(['shop.db'])
  fs.writeFileSync(join(dir, 'shop.db'), 'second')
  expect(fs.readFileSync(`${(await give(['shop.db'])).cwd}/shop.db`, 'utf8')).toBe('first')
})

test('a server is real by what it is given, unless it has data', () => {
  const { dir } = project({ 'server.py': '', 'shop.db': '' })
  const ours = tempDir()
  const why = (server, config = {}) =>
    findReality(config, server && { command: 'python', args: [], env: {}, cwd: null, ...server }, {
      ours,
      home: dir,
      secrets: [],
    })?.why
  expect([
    why({ args: [`${dir}/server.py`, '--path', '/mcp', `${ours}/state.db`] }),
    why({ args: [`${dir}/shop.db`] }, { data: [] }),
    why({ args: [`--db=${dir}/shop.db`] }),
    why({ env: { SHOP_TOKEN: 'a-made-up-token-1234' } }),
    why({ args: ['postgres://localhost/shop'] }),
    why(null),
    why({ command: 'sh', args: ['-c', `python ${dir}/server.py ${dir}/shop.db`] }),
    why({ args: [`${dir}/server.py`], env: { STORE: 'shop.db' } }),
  ]).toEqual([
    undefined,
    undefined,
    expect.stringContaining('shop.db'),
    'is given a secret',
    'is given a database',
    'is running already',
    expect.stringContaining('shop.db'),
    expect.stringContaining('shop.db'),
  ])
})
