import { openRun } from '../store/open.ts'
import { UsageError } from '../system/errors.ts'
import { openViewer } from '../vitest/viewer.ts'
import type { Printout } from './printout.ts'

export async function run(dir: string, { port, open }: { port?: string; open: boolean }): Promise<Printout> {
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) > 0 && Number(port) < 65_536)) {
    throw new UsageError(`--port is "${port}". Expected a number from 1 to 65535.`)
  }
  await openViewer(openRun(dir), { port: port === undefined ? undefined : Number(port), open })
  return {
    text: 'These are stored results: nothing was run, and the viewer’s Run buttons are off. Press Ctrl-C to close the viewer.',
    ok: true,
  }
}
