/** @import { BuildOptions } from 'rolldown' */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { build } from 'rolldown'
import { transformSync } from 'rolldown/utils'
import { collectLicences } from './licences.js'
import { listFiles } from './list-files.js'

/** Each list is one bundle. Node loads its chunks much faster than the hundreds of files that they are made of. */
const BUNDLES = [
  ['src/index', 'src/commands/main', 'src/commands/pool/worker', 'src/vitest/cases', 'src/vitest/replay'],
  // These start as processes, or in the worker beside the package, so each is one file.
  ['src/process/guard-main'],
  ['fixtures/example/server'],
  ['fixtures/github/api/index'],
  ['fixtures/github/mcp/main'],
]

/**
 * Writes what dist/ holds: the experiments, the bundles with their licences, and the types.
 *
 * @type {(root: string, out: string) => Promise<void>}
 */
export async function compile(root, out) {
  stripExperiments(root, out)
  const modules = []
  // In turn, so that none is still writing when another fails.
  for (const entries of BUNDLES) {
    const { output } = await build(bundleOf(root, out, entries))
    modules.push(...output.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : [])))
  }
  await execa('tsc', ['-p', 'tsconfig.build.json', '--outDir', out], { cwd: root, preferLocal: true, localDir: root })
  writeFileSync(join(out, 'THIRD-PARTY-LICENCES.md'), collectLicences(modules))
}

/** @type {(root: string, out: string, entries: string[]) => BuildOptions} */
function bundleOf(root, out, entries) {
  return {
    cwd: root,
    input: Object.fromEntries(entries.map((name) => [name, `${name}.ts`])),
    platform: 'node',
    external: /^(vite|vitest|execa|tinypool)($|\/)/,
    resolve: { mainFields: ['module', 'main'] },
    output: {
      dir: out,
      chunkFileNames: 'src/chunks/[name]-[hash].js',
      codeSplitting: entries.length > 1,
      comments: false,
    },
  }
}

/**
 * File for file, by the compiler that Vite uses. A run's hashes cover the text of each task's functions, and a bundler
 * would drop their comments.
 *
 * @type {(root: string, out: string) => void}
 */
function stripExperiments(root, out) {
  for (const file of listFiles(join(root, 'experiments')).filter((name) => name.endsWith('.ts'))) {
    const source = join(root, 'experiments', file)
    const typescript = { rewriteImportExtensions: true, onlyRemoveTypeImports: true }
    const { code, errors } = transformSync(source, readFileSync(source, 'utf8'), { typescript, tsconfig: false })
    if (errors[0]) throw errors[0]
    const target = join(out, 'experiments', file.replace(/\.ts$/, '.js'))
    mkdirSync(dirname(target), { recursive: true })
    writeFileSync(target, code)
  }
}
