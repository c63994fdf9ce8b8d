import fs from 'node:fs'
import { dirname, join, normalize } from 'node:path'
import { expect, test } from 'vitest'

/** From the top. A folder may import those in later rows. */
const LAYERS = [
  ['cli'],
  ['vitest', 'init'],
  ['folder'],
  ['run'],
  ['gates', 'report'],
  ['trial'],
  ['model'],
  ['agent'],
  ['mcp', 'store', 'stats'],
  ['guard', 'net'],
  ['experiment'],
]

const filesIn = (dir) =>
  fs
    .readdirSync(dir, { recursive: true })
    .map((name) => join(dir, name))
    .filter((path) => /\.[jt]s$/.test(path) && !path.includes('/runs/'))

const importsIn = (dir) =>
  filesIn(dir).flatMap((file) =>
    [
      ...fs
        .readFileSync(file, 'utf8')
        .replace(/= `.*?`\n|return `import.*?`\n/gs, '')
        .matchAll(/(?:from |import\()'([^']+)'/g),
    ].map(([, target]) => ({
      file,
      target: target.startsWith('.') ? normalize(join(dirname(file), target)) : target,
    })),
  )

const folderOf = (path) => path.split('/')[1]
const rowOf = (path) => LAYERS.findIndex((row) => row.includes(folderOf(path)))

test('imports in src point one way', () => {
  const crossing = importsIn('src').filter(
    ({ file, target }) => file !== 'src/index.ts' && target.startsWith('src/') && folderOf(file) !== folderOf(target),
  )
  expect(crossing.length).toBeGreaterThan(100)
  expect(crossing.filter(({ file, target }) => rowOf(file) === -1 || rowOf(target) <= rowOf(file))).toEqual([])
})

test('only src/vitest imports Vitest, and src imports no experiment or fixture', () => {
  const strays = importsIn('src').filter(
    ({ file, target }) =>
      /^(experiments|fixtures)\//.test(target) || (/^vitest($|\/)/.test(target) && folderOf(file) !== 'vitest'),
  )
  expect(strays).toEqual([])
})

test('the bundled experiments and fixtures use the public API alone', () => {
  expect(
    [...importsIn('experiments'), ...importsIn('fixtures')].filter(({ target }) => target.startsWith('src/')),
  ).toEqual([])
})

test('the docs name all of the public API, its types too, and every setting', async () => {
  const docs = ['README.md', ...fs.readdirSync('docs').map((name) => `docs/${name}`)]
    .filter((name) => name.endsWith('.md'))
    .map((name) => fs.readFileSync(name, 'utf8'))
    .join()
  const settings = fs.readFileSync('src/experiment/settings.ts', 'utf8').match(/(?<=\(')TRIALS_\w+/g)
  const types = fs.readFileSync('src/index.ts', 'utf8').match(/\b[A-Z]\w+(?=,| })/g)
  const functions = Object.keys(await import('../src/index.ts'))
  expect(types).toContain('SetupContext')
  expect([...functions, ...settings].filter((name) => !docs.includes(name))).toEqual([])
  expect(types.filter((name) => !docs.includes(`\`${name}\``))).toEqual([])
})

test('every function, class and constant that the source exports is used by another file', () => {
  const files = ['src', 'experiments', 'fixtures', 'bench', 'scripts', 'tests'].flatMap(filesIn)
  const words = new Map(files.map((file) => [file, new Set(fs.readFileSync(file, 'utf8').match(/\w+/g))]))
  const exported = files
    .filter((file) => !file.startsWith('tests/'))
    .flatMap((file) =>
      [...fs.readFileSync(file, 'utf8').matchAll(/^export (?:async )?(?:function|class|const) (\w+)/gm)].map(
        ([, name]) => ({ file, name }),
      ),
    )
  expect(exported.length).toBeGreaterThan(500)
  expect(
    exported.filter(({ file, name }) => !files.some((other) => other !== file && words.get(other).has(name))),
  ).toEqual([])
})
