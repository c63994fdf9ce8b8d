// Makes sure that the browser tests have a browser: one that is there, else Playwright's download, else the system's.
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { runnerImport } from 'vite'
import { buildIfStale } from './build/build.js'

// The experiment imports the built package.
await buildIfStale()

/** @type {{ module: typeof import('../experiments/playwright/browser.ts') }} */
const { module: browser } = await runnerImport(
  fileURLToPath(new URL('../experiments/playwright/browser.ts', import.meta.url)),
)

const asRoot = process.getuid?.() === 0 ? [] : ['sudo', '-n']
const playwright = [process.execPath, join(browser.packageDir('playwright-core'), 'cli.js')]

/** Each way is a list of commands. */
const WAYS = [
  [[...playwright, 'install', '--no-shell', 'chromium']],
  [
    [...asRoot, 'apt-get', 'update', '-qq'],
    [...asRoot, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', 'install', '-y', '-qq', 'chromium'],
  ],
  [[...asRoot, 'dnf', 'install', '-y', 'chromium']],
  [[...asRoot, 'apk', 'add', 'chromium']],
]

/** A browser that is there but lacks its libraries is no use, so it must also run. @type {() => Promise<string | null>} */
const workingBrowser = async () => {
  try {
    const path = browser.findBrowser()
    await execa(path, ['--version'])
    return path
  } catch {
    return null
  }
}

let found = await workingBrowser()
for (const commands of WAYS) {
  if (found) break
  for (const [command = '', ...args] of commands) {
    console.log(`No browser yet. Trying: ${command} ${args.join(' ')}`)
    const { failed } = await execa(command, args, { reject: false, timeout: 300_000 })
    if (failed) break
  }
  found = await workingBrowser()
}

if (found) console.log(`Browser: ${found}`)
else {
  console.error('No browser could be installed. Install Chrome or Chromium, put it on PATH, and run this again.')
  process.exitCode = 1
}
