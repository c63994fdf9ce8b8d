import { createRequire } from 'node:module'
import { runInThisContext } from 'node:vm'
import type { ModuleEvaluator } from 'vite/module-runner'

/** Runs a compiled module with the CommonJS names that Vitest gives it, so that a regrade meets what the run met. */
export const evaluator: ModuleEvaluator = {
  async runInlinedModule(context, code) {
    const { filename, dirname } = context.__vite_ssr_import_meta__
    const blank = {}
    const module = { exports: blank }
    const names = {
      ...context,
      __filename: filename,
      __dirname: dirname,
      require: createRequire(filename),
      module,
      exports: blank,
    }
    // The inner block lets the code declare any of these names itself.
    const wrapped = `'use strict';async (${Object.keys(names)}) => {{${code}\n}}`
    await runInThisContext(wrapped, { filename })(...Object.values(names))
    if (module.exports === blank && Object.keys(blank).length === 0) return
    Object.assign(context.__vite_ssr_exports__, { default: module.exports }, module.exports)
  },
  runExternalModule: (file) => import(file),
}
