import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, relative, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Definition } from '../core/definition.ts'
import { UsageError } from '../system/errors.ts'
import { isFile } from '../system/files.ts'
import { describeThrow } from '../system/thrown-at.ts'
import { importSource } from './import-source.ts'
import { validateExperiment } from './validate.ts'

const NO_ALIASES =
  'Install it. If it is an alias or a tsconfig path, use a relative path or the "imports" of package.json: an experiment is loaded without the Vitest config, as regrade and audit load it.'

export async function loadDefinition(source: string, root: string): Promise<Definition> {
  return checkDefinition(await importDefinition(source, root))
}

export interface Imported extends Omit<Definition, 'experiment'> {
  exported: unknown
  /** Why the file did not load. */
  failure?: UsageError
}

export function checkDefinition({ exported, failure, ...place }: Imported): Definition {
  if (failure) throw failure
  return { ...place, experiment: validateExperiment(exported, place.source) }
}

/** Imports an experiment: a file, which may be TypeScript, or a module of an installed package. */
export async function importDefinition(source: string, root: string): Promise<Imported> {
  const local = resolve(root, source)
  const packaged = isFile(local) ? null : findInPackage(source, root)
  const file = packaged ?? local
  const name = packaged ? source : relative(root, file)
  const place = { file, source: name, packaged: packaged !== null, root }
  try {
    const module: { default?: unknown } = await (packaged ? import(pathToFileURL(file).href) : importSource(file, root))
    return { ...place, exported: module.default }
  } catch (error) {
    const reason = describeThrow(error)
    const advice = /^Cannot find (module|package) '[^./]/.test(reason) ? `\n${NO_ALIASES}` : ''
    const failure = new UsageError(`${name} could not be loaded: ${reason}${advice}`)
    // With its name, the failure can wait until somebody selects that project.
    const written = /defineExperiment\(\{\s*name: ['"]([\w.-]+)['"]/.exec(readFileSync(file, 'utf8'))?.[1]
    if (written === undefined) throw failure
    return { ...place, exported: { name: written }, failure }
  }
}

/** Nothing is where the experiment was said to be. */
export class NoSuchExperiment extends UsageError {}

function findInPackage(source: string, root: string): string {
  try {
    return createRequire(join(root, 'package.json')).resolve(source)
  } catch {
    throw new NoSuchExperiment(
      `There is no experiment file at ${resolve(root, source)}. Give its path from the project's root.`,
    )
  }
}
