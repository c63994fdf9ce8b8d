import { createRequire } from 'node:module'

/** Each is a dependency with a CommonJS build, so it loads synchronously under every package manager. */
interface Libraries {
  '@rgrove/parse-xml': typeof import('@rgrove/parse-xml')
  'csv-parse/sync': typeof import('csv-parse/sync')
  dotenv: typeof import('dotenv')
  'eventsource-parser': typeof import('eventsource-parser')
  'http-parser-js': typeof import('http-parser-js')
  'image-size': typeof import('image-size')
  'jsonc-parser': typeof import('jsonc-parser')
  'smol-toml': typeof import('smol-toml')
  undici: typeof import('undici')
  which: typeof import('which')
  yaml: typeof import('yaml')
}

/** Loads a library on its first use, so that a process that has no use for it starts sooner. */
export const library: <Name extends keyof Libraries>(name: Name) => Libraries[Name] = createRequire(import.meta.url)
