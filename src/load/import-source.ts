import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import type { DevEnvironment } from 'vite'
import type { ModuleRunnerOptions } from 'vite/module-runner'
import { isFile } from '../system/files.ts'
import { builtModule, DIST_DIR } from '../system/process/package.ts'
import { evaluator } from './evaluate.ts'

/** Imports a file that may be TypeScript. Unlike Vite's `runnerImport` it stays open, for a service's own `import()`. */
export async function importSource(
  file: string,
  root: string,
): Promise<{ module: { default?: unknown }; files: string[] }> {
  const { createDefaultImportMeta, createNodeImportMeta, ModuleRunner } = await import('vite/module-runner')
  const environment = await openEnvironment(root)
  const options: ModuleRunnerOptions = {
    transport: { invoke: (payload) => environment.hot.handleInvoke(payload) },
    hmr: false,
    sourcemapInterceptor: 'prepareStackTrace',
    // On Node 20, `import.meta.resolve` starts a thread that every later import goes through, so only its use may.
    createImportMeta: (path) => ({
      ...createDefaultImportMeta(path),
      resolve: (specifier, parent) => createNodeImportMeta(path).resolve(specifier, parent),
    }),
  }
  const { cache } = createRequire(import.meta.url)
  const before = new Set(Object.keys(cache))
  const module = await new ModuleRunner(options, evaluator).import(file)
  const required = Object.keys(cache).filter((path) => !before.has(path))
  const files = [...(await findImports(environment, file)), ...required]
  return { module, files: [...new Set([file, ...files.filter(isOwn)])] }
}

const isOwn = (path: string): boolean =>
  !path.includes('/node_modules/') && !path.startsWith(`${DIST_DIR}/`) && isFile(path)

/** A file and all that it imports by path, also later. It compiles them, and leaves a failure for whoever runs that file. */
export async function findImports(
  environment: DevEnvironment,
  url: string,
  seen = new Set<string>(),
): Promise<string[]> {
  if (seen.has(url)) return []
  seen.add(url)
  const { deps = [], dynamicDeps = [] } = (await environment.transformRequest(url).catch(() => null)) ?? {}
  const paths = [...deps, ...dynamicDeps].filter(
    (dep) => dep.startsWith('/') && !/\/(node_modules|dist\/build-\w+)\//.test(dep),
  )
  const inner = await Promise.all(paths.map((path) => findImports(environment, path, seen)))
  const file = (await environment.moduleGraph.getModuleByUrl(url).catch(() => null))?.file
  return [...(file ? [file] : []), ...inner.flat()]
}

async function openEnvironment(root: string): Promise<DevEnvironment> {
  const { DevEnvironment, resolveConfig } = await import('vite')
  const inline = {
    consumer: 'server' as const,
    dev: { moduleRunnerTransform: true },
    resolve: { external: true as const, mainFields: [], conditions: ['node'] },
  }
  // Nothing is served, and a definition may import from outside the root.
  const server = { fs: { strict: false } }
  const config = await resolveConfig(
    { root, logLevel: 'silent', configFile: false, envDir: false, server, environments: { inline } },
    'serve',
  )
  const environment = new DevEnvironment('inline', config, { hot: false })
  const fetchModule = environment.fetchModule.bind(environment)
  environment.fetchModule = async (id, ...rest) => {
    // The name means this very copy. An alias would do that too, but have Vite compile it all over again.
    if (id === 'vitest-trials') return { externalize: pathToFileURL(builtModule('index')).href, type: 'module' }
    return fetchModule(id, ...rest)
  }
  await environment.init()
  return environment
}
