import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { constants, tmpdir } from 'node:os'
import { join } from 'node:path'
import { startVitest, version } from 'vitest/node'
import type { RunFolder } from '../store/open.ts'
import { UsageError } from '../system/errors.ts'
import { installLine } from '../system/process/install-line.ts'
import { builtModule } from '../system/process/package.ts'
import { armTag, tierTag } from './context.ts'

/** Serves the Vitest UI over cases that read a run's records. All that Vitest writes goes to a temp folder. */
export async function openViewer(
  { store, manifest }: RunFolder,
  { port, open }: { port: number | undefined; open: boolean },
): Promise<void> {
  try {
    createRequire(import.meta.url).resolve('@vitest/ui/package.json')
  } catch {
    throw new UsageError(`The viewer needs @vitest/ui. Run: ${installLine(`@vitest/ui@${version}`)}`)
  }
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'trials-ui-')))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }))
  // Without a listener a signal ends the process with no exit event. Vitest has none for a closed terminal.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]))
  }
  // Vitest makes a temp folder of its own, and leaves it behind on a signal.
  process.env.TMPDIR = folder
  const root = join(folder, 'viewer')
  mkdirSync(root)
  const file = join(root, 'Stored results.js')
  writeFileSync(file, `import { replayCases } from ${JSON.stringify(builtModule('replay'))}\n\nreplayCases()\n`)

  const tags = new Set([
    ...manifest.arms.map(({ name }) => armTag(name)),
    ...manifest.tasks.map(({ tier }) => tierTag(tier)),
  ])
  await startVitest('test', [], {
    root,
    config: false,
    name: `${manifest.experiment} (stored)`,
    include: [file],
    tags: [...tags].map((name) => ({ name })),
    provide: { trialsReplay: { dir: store.dir, file } },
    reporters: ['dot'],
    watch: true,
    ui: true,
    open,
    // Running one case would wipe the results of all the others.
    api: {
      host: '127.0.0.1',
      allowExec: false,
      allowWrite: false,
      ...(port === undefined ? {} : { port, strictPort: true }),
    },
  })
}
