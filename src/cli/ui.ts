import { openRun } from '../store/open.ts'
import { openViewer } from '../vitest/viewer.ts'
import { readPort } from './flags.ts'
import type { Printout } from './printout.ts'

export async function run(dir: string, { port, open }: { port?: string; open: boolean }): Promise<Printout> {
  await openViewer(openRun(dir), { port: readPort('--port', port), open })
  return {
    text: 'These are stored results: nothing was run, and the viewer’s Run buttons are off. Press Ctrl-C to close the viewer.',
    ok: true,
  }
}
