import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { defineService } from 'vitest-trials'
import { findBrowser, packageDir } from './browser.ts'

/** The pages are on loopback, so the browser needs no other host, and an agent that is led astray reaches none. */
const LOOPBACK_ONLY = [
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--no-proxy-server',
  '--disable-quic',
]

/** The command line of `@playwright/mcp`, which is the same on both transports. */
export const playwright = defineService({
  name: 'playwright',
  start: ({ env, stateDir, note }) => {
    const browser = findBrowser(env)
    note(`Browser: ${browser}`)
    const config = join(stateDir, 'config.json')
    writeFileSync(config, JSON.stringify({ browser: { launchOptions: { args: LOOPBACK_ONLY } } }))
    const args = [
      join(packageDir('@playwright/mcp'), 'cli.js'),
      // Isolated: each connection gets a browser context of its own, held in memory.
      ...['--headless', '--isolated', '--config', config, '--executable-path', browser],
      // Chromium's sandbox does not start as root.
      ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    ]
    return { command: process.execPath, args }
  },
})
