import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { defineService, type ServiceContext } from 'vitest-trials'
import { findBrowser, packageDir } from './browser.ts'

/** The pages are on loopback, so the browser needs no other host, and an agent that is led astray reaches none. */
const LOOPBACK_ONLY = [
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--no-proxy-server',
  '--disable-quic',
]

/** A socket's path holds 107 bytes at most, and Chromium's takes 49 below a trial's folder. Playwright's takes fewer. */
const LONGEST_TRIAL_DIR = 107 - 49

/** Runs Node, with a short temp folder if a trial's own is too deep for the browser's sockets, as on every Mac. */
function nodeCommand({ stateDir, onCleanup }: ServiceContext): [string, ...string[]] {
  if (Buffer.byteLength(stateDir) <= LONGEST_TRIAL_DIR) return [process.execPath]
  const dir = mkdtempSync('/tmp/pw-')
  onCleanup(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }))
  return ['/usr/bin/env', `TMPDIR=${dir}`, `PWTEST_SOCKETS_DIR=${dir}`, process.execPath]
}

/** The command line of `@playwright/mcp`, which is the same on both transports. */
export const playwright = defineService({
  name: 'playwright',
  start: (context) => {
    const { env, stateDir, note } = context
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
    const [command, ...before] = nodeCommand(context)
    return { command, args: [...before, ...args] }
  },
})
