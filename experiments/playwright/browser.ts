import { createRequire } from 'node:module'
import { dirname, join, resolve } from 'node:path'
import { installLine } from 'vitest-trials'
import which from 'which'

const NAMES = ['google-chrome', 'google-chrome-stable', 'chromium', 'chromium-browser', 'chrome']

const USUAL_PLACES = [
  '/opt/google/chrome/chrome',
  '/usr/bin/chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
]

/** The folder of `@playwright/mcp`, or of a package that it depends on. */
export function packageDir(name: '@playwright/mcp' | 'playwright-core'): string {
  try {
    const server = createRequire(import.meta.url).resolve('@playwright/mcp/package.json')
    return dirname(createRequire(server).resolve(`${name}/package.json`))
  } catch {
    throw new Error(`@playwright/mcp is not installed. Run: ${installLine('@playwright/mcp@0.0.76')}`)
  }
}

/** The browser's executable: `TRIALS_BROWSER`, else Chrome or Chromium on PATH or in a usual place, else Playwright's. */
export function findBrowser(
  env: Readonly<Record<string, string | undefined>> = { PATH: process.env.PATH },
  places: () => Iterable<string> = otherPlaces,
): string {
  const find = (name: string): string | null => which.sync(name, { path: env.PATH, nothrow: true })
  const named = env.TRIALS_BROWSER?.trim()
  if (named) {
    const found = find(resolve(named)) ?? find(named)
    if (found) return resolve(found)
    throw new Error(
      `TRIALS_BROWSER is ${JSON.stringify(named)}, which is not an executable file. Correct the path, or unset it.`,
    )
  }
  for (const candidates of [NAMES, places()]) {
    for (const candidate of candidates) {
      const found = find(candidate)
      if (found) return resolve(found)
    }
  }
  const install = `node ${join(packageDir('playwright-core'), 'cli.js')} install chromium`
  throw new Error(`No Chrome or Chromium was found. Install one, set TRIALS_BROWSER to its path, or run: ${install}`)
}

function* otherPlaces(): Iterable<string> {
  yield* USUAL_PLACES
  // Last, because loading Playwright takes a while.
  const playwright: { chromium: { executablePath(): string } } = createRequire(import.meta.url)(
    packageDir('playwright-core'),
  )
  yield playwright.chromium.executablePath()
}
