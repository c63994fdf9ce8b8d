import { buildIfStale } from './build.js'

await buildIfStale()
