import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { execa } from 'execa'
import { build } from 'rolldown'
import { transformSync } from 'rolldown/utils'
import { chunksByUse } from './chunks.js'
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
  shell: 'src/tools/shell/main.ts',
  'plug-n-play': 'fixtures/plug-n-play.ts',
  'example-server': 'fixtures/example/server.ts',
  'github-api': 'fixtures/github/api/index.ts',
  'github-server': 'fixtures/github/mcp/main.ts',
}

/** The entries that are known by a path of their own. That file only points to the current build. */
const PUBLISHED = /** @type {const} */ (['index', 'commands', 'example-server', 'github-api', 'github-server'])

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
    input: ENTRIES,
    platform: 'node',
    preserveEntrySignatures: 'allow-extension',
    plugins: [vocabularyAsJson],
    external: (id) => installed.some((name) => id === name || id.startsWith(`${name}/`)),
    // An entry then loads only the dependencies that it uses.
    treeshake: { moduleSideEffects: 'no-external' },
    resolve: { mainFields: ['module', 'main'] },
    transform: { define: { IS_BUNDLED: 'true' } },
    output: {
      dir: join(out, dir),
      chunkFileNames: '[name]-[hash].js',
      comments: false,
      codeSplitting: chunksByUse(root, Object.values(ENTRIES)),
    },
  })
  // The report inlines these as they are.
  for (const name of ['viewer.js', 'style.css'])
    cpSync(join(root, 'src/report/html/browser', name), join(out, dir, 'browser', name))

  /** @type {(source: string, code: string) => void} */
  const write = (source, code) => {
    mkdirSync(dirname(join(out, source)), { recursive: true })
    writeFileSync(join(out, source.replace(/\.ts$/, '.js')), code)
  }
  for (const entry of PUBLISHED) {
    const pathTo = (/** @type {string} */ name) =>
      JSON.stringify(relative(dirname(ENTRIES[entry]), `${dir}/${name}.js`))
    const start = `import ${pathTo('plug-n-play')}\nawait import(${pathTo(entry)})\n`
    write(ENTRIES[entry], entry.endsWith('-server') ? start : `export * from ${pathTo(entry)}\n`)
  }
  for (const file of listFiles(join(root, 'experiments')).filter((name) => name.endsWith('.ts')))
    write(join('experiments', file), stripTypes(join(root, 'experiments', file)))

  await execa('tsc', ['-p', 'tsconfig.build.json', '--outDir', out], { cwd: root, preferLocal: true, localDir: root })
  const modules = output.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []))
  writeFileSync(join(out, 'THIRD-PARTY-LICENCES.md'), collectLicences(modules))
}

/** An experiment imports only the package and its dependencies, so it needs no bundler. @type {(file: string) => string} */
function stripTypes(file) {
  const typescript = { rewriteImportExtensions: true, onlyRemoveTypeImports: true }
  const { code, errors } = transformSync(file, readFileSync(file, 'utf8'), { typescript, tsconfig: false })
  if (errors[0]) throw errors[0]
  return code
}
