#!/usr/bin/env node
import { existsSync } from 'node:fs'

// Only a checkout has this file.
const build = new URL('../scripts/build/build.js', import.meta.url)
if (existsSync(build)) await (await import(build.href)).buildIfStale()

await import('../dist/src/cli/main.js')
