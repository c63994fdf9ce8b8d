import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { execa } from 'execa'
import { build } from 'rolldown'
import { transformSync } from 'rolldown/utils'
import { collectLicences } from './licences.js'
import { listFiles } from './list-files.js'
import { vocabularyAsJson } from './vocabulary.js'

/** One bundle, so that each library is in it once. Node loads its chunks much faster than the files they are made of. */
const ENTRIES = {
  index: 'src/index.ts',
  commands: 'src/cli/main.ts',
  pool: 'src/cli/pool/worker.ts',
  cases: 'src/vitest/cases.ts',
  replay: 'src/vitest/replay.ts',
  guard: 'src/system/process/guard-main.ts',
  tap: 'src/tools/mcp/tap/main.ts',
  'example-server': 'fixtures/example/server.ts',
  'github-api': 'fixtures/github/api/index.ts',
  'github-server': 'fixtures/github/mcp/main.ts',
}

/** The entries that are known by a path of their own. That file only points to the current build. */
const PUBLISHED = /** @type {const} */ (['index', 'commands', 'example-server', 'github-api', 'github-server'])

/** The bundled libraries that the experiments use too. */
const SHARED = {
  zod: 'scripts/build/shared/zod.js',
  'hono/html': 'scripts/build/shared/hono.js',
  '@modelcontextprotocol/client': 'scripts/build/shared/mcp-client.js',
  which: 'scripts/build/shared/which.js',
}

/** @type {(name: string) => string} */
const sharedEntry = (name) => `shared-${name.replace(/\W/g, '')}`

/**
 * Writes what dist/ holds: the bundle in `dir`, the files that point to it, the experiments, licences and types.
 *
 * @type {(root: string, out: string, dir: string) => Promise<void>}
 */
export async function compile(root, out, dir) {
  const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
  const installed = Object.keys({ ...dependencies, ...peerDependencies })
  const { output } = await build({
    cwd: root,
    input: {
      ...ENTRIES,
      ...Object.fromEntries(Object.entries(SHARED).map(([name, file]) => [sharedEntry(name), file])),
    },
    platform: 'node',
    plugins: [vocabularyAsJson],
    external: (id) => installed.some((name) => id === name || id.startsWith(`${name}/`)),
    resolve: { mainFields: ['module', 'main'] },
    transform: { define: { IS_BUNDLED: 'true' } },
    output: { dir: join(out, dir), chunkFileNames: '[name]-[hash].js', comments: false },
  })

  /** @type {(path: string, code: (pathTo: (entry: string) => string) => string) => void} */
  const write = (path, code) => {
    const target = join(out, path.replace(/\.ts$/, '.js'))
    mkdirSync(dirname(target), { recursive: true })
    writeFileSync(
      target,
      code((entry) => JSON.stringify(relative(dirname(target), join(out, dir, `${entry}.js`)))),
    )
  }
  for (const entry of PUBLISHED) write(ENTRIES[entry], (pathTo) => `export * from ${pathTo(entry)}\n`)
  for (const file of listFiles(join(root, 'experiments')).filter((name) => name.endsWith('.ts'))) {
    write(join('experiments', file), (pathTo) =>
      stripTypes(join(root, 'experiments', file)).replace(/(?<=from |import\()"([^"]+)"/g, (literal, name) =>
        Object.hasOwn(SHARED, name) ? pathTo(sharedEntry(name)) : literal,
      ),
    )
  }

  await execa('tsc', ['-p', 'tsconfig.build.json', '--outDir', out], { cwd: root, preferLocal: true, localDir: root })
  const modules = output.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []))
  writeFileSync(join(out, 'THIRD-PARTY-LICENCES.md'), collectLicences(modules))
}

/**
 * Experiments are not bundled, but compiled file for file by the compiler that Vite uses. A run's hashes cover the text
 * of each task's functions, and a bundler would change it.
 *
 * @type {(file: string) => string}
 */
function stripTypes(file) {
  const typescript = { rewriteImportExtensions: true, onlyRemoveTypeImports: true }
  const { code, errors } = transformSync(file, readFileSync(file, 'utf8'), { typescript, tsconfig: false })
  if (errors[0]) throw errors[0]
  return code
}
