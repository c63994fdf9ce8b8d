/** @import { BuildOptions } from 'rolldown' */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { build } from 'rolldown'
import { collectLicences } from './licences.js'

/** Each list is one bundle. Node loads a few large files much faster than the hundreds that they are made of. */
const BUNDLES = [
  ['src/index', 'src/cli/main', 'src/folder/helper', 'src/vitest/cases', 'src/vitest/replay'],
  // These start as processes, or in the worker beside the package, so each is one file.
  ['src/guard/main'],
  ['fixtures/example/server'],
  ['fixtures/github/api/index'],
  ['fixtures/github/mcp/main'],
]

/** Writes dist/: the bundles with their licences, the experiments and the types. @type {(root: string) => Promise<void>} */
export async function compile(root) {
  const [bundles] = await Promise.all([
    Promise.all(BUNDLES.map((entries) => build(bundleOf(root, entries)))),
    build(experimentsOf(root)),
    execa('tsc', ['-p', 'tsconfig.build.json'], { cwd: root, preferLocal: true }),
  ])
  const modules = bundles.flatMap(({ output }) =>
    output.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : [])),
  )
  writeFileSync(join(root, 'dist/THIRD-PARTY-LICENCES.md'), collectLicences(modules))
}

/** @type {(root: string, entries: string[]) => BuildOptions} */
function bundleOf(root, entries) {
  return {
    cwd: root,
    input: Object.fromEntries(entries.map((name) => [name, `${name}.ts`])),
    platform: 'node',
    external: /^(vite|vitest|execa|tinypool)($|\/)/,
    resolve: { mainFields: ['module', 'main'] },
    output: {
      dir: join(root, 'dist'),
      chunkFileNames: 'src/chunks/[name]-[hash].js',
      codeSplitting: entries.length > 1,
      comments: false,
    },
  }
}

/**
 * File for file and word for word, since a run's hashes cover the text of each task's functions.
 *
 * @type {(root: string) => BuildOptions}
 */
function experimentsOf(root) {
  return {
    cwd: root,
    input: ['github', 'playwright'].map((name) => `experiments/${name}/experiment.ts`),
    platform: 'node',
    external: (id, importer) => importer !== undefined && !/^[./]/.test(id),
    treeshake: false,
    optimization: { inlineConst: false },
    output: { dir: join(root, 'dist/experiments'), preserveModules: true, minify: false },
  }
}
