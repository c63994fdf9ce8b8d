import { createRequire } from 'node:module'

const manifest: { version: string } = createRequire(import.meta.url)('vitest-trials/package.json')

export const VERSION = manifest.version
