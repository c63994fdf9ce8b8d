import { pathToFileURL } from 'node:url'
import type { DevEnvironment } from 'vite'
import type { ModuleRunnerOptions } from 'vite/module-runner'
import { builtModule } from '../system/process/package.ts'
import { evaluator } from './evaluate.ts'

/** Imports a file that may be TypeScript. Unlike Vite's `runnerImport` it stays open, for a service's own `import()`. */
export async function importSource(file: string, root: string): Promise<{ default?: unknown }> {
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
  return new ModuleRunner(options, evaluator).import(file)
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
