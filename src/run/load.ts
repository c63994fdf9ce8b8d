import { statSync } from 'node:fs'
import { extname, relative, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describeError, UsageError } from '../experiment/errors.ts'
import type { Definition } from '../experiment/plan.ts'
import { validateExperiment } from '../experiment/validate.ts'

/** The path of one of this package's modules, given without its ending and relative to `src/`. */
export function ownModule(name: string): string {
  return fileURLToPath(new URL(`../${name}${extname(import.meta.url)}`, import.meta.url))
}

/** Loads and checks an experiment file, which may be TypeScript. */
export async function loadDefinition(path: string, root: string): Promise<Definition> {
  const file = resolve(root, path)
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new UsageError(`There is no experiment file at ${file}. Give its path from the project's root.`)
  }
  const { runnerImport } = await import('vite')
  const name = relative(root, file)
  const { module } = await runnerImport<{ default?: unknown }>(file, {
    root,
    logLevel: 'silent',
    // The name means this very copy, also for the experiments inside its own repository.
    resolve: { alias: [{ find: /^vitest-trials$/, replacement: ownModule('index') }] },
  }).catch((error) => {
    throw new Error(`${name} could not be loaded: ${describeError(error)}`, { cause: error })
  })
  return { experiment: validateExperiment(module.default, name), file, root }
}
