import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, relative, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { ExperimentInput } from '../core/experiment.ts'
import type { Definition, Origin } from '../core/resolved.ts'
import { isExperimentFile } from '../core/resolved.ts'
import { UsageError } from '../system/errors.ts'
import { isFile } from '../system/files.ts'
import { isObject } from '../system/text/json.ts'
import { describeThrow } from '../system/thrown-at.ts'
import { readExperimentFile } from './experiment-file.ts'
import { importSource } from './import-source.ts'
import type { Written } from './resolve.ts'
import { nameAfterFile, resolveExperiment } from './resolve.ts'

const NO_ALIASES =
  'Install it. If it is an alias or a tsconfig path, use a relative path or the "imports" of package.json: an experiment is loaded without the Vitest config, as regrade and audit load it.'

/** Loads an experiment: a file of YAML or TypeScript, or a module of an installed package. */
export async function loadDefinition(source: string, root: string): Promise<Definition> {
  return (await findDefinition(source, root)).resolve()
}

/** An experiment whose mistakes can wait until somebody selects it. */
export interface FoundExperiment {
  name: string
  origin: Origin
  /** The fields of `instead` take the place of those written. */
  resolve(instead?: Partial<ExperimentInput>): Definition
}

export async function findDefinition(given: string, root: string): Promise<FoundExperiment> {
  const local = resolve(root, given)
  const packaged = !isFile(local)
  const file = packaged ? findInPackage(given, root) : local
  const origin: Origin = { file, source: packaged ? given : relative(root, file), packaged, root, code: [] }
  const found = (name: unknown, work: FoundExperiment['resolve']): FoundExperiment => ({
    name: String(name ?? nameAfterFile(file)),
    origin,
    resolve: work,
  })
  try {
    const written = isExperimentFile(file) ? readExperimentFile(origin) : await importExperiment(origin)
    origin.code = written.code
    return found(Object(written.value).name, (instead) =>
      resolveExperiment(
        instead && isObject(written.value) ? { ...written, value: { ...written.value, ...instead } } : written,
      ),
    )
  } catch (error) {
    const name = /(?:defineExperiment\(\{\s*|^)name: ['"]?([\w.-]+)/m.exec(readFileSync(file, 'utf8'))?.[1]
    if (name === undefined) throw error
    return found(name, () => {
      throw error
    })
  }
}

async function importExperiment(origin: Origin): Promise<Written> {
  const { file, source, packaged, root } = origin
  try {
    const { module, files } = packaged
      ? { module: await import(pathToFileURL(file).href), files: [file] }
      : await importSource(file, root)
    return { ...origin, code: files, value: module.default }
  } catch (error) {
    const reason = describeThrow(error)
    const advice = /^Cannot find (module|package) '[^./]/.test(reason) ? `\n${NO_ALIASES}` : ''
    throw new UsageError(`${source} could not be loaded: ${reason}${advice}`)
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
