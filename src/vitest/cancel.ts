import { setMaxListeners } from 'node:events'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Plan } from '../core/plan.ts'
import { UsageError } from '../system/errors.ts'
import { stopFile } from './context.ts'

/** In the worker: a signal that aborts when the main process cancels the job. */
export function watchForCancel({ runDir }: Plan, job: string): { signal: AbortSignal; stopWatching(): void } {
  const controller = new AbortController()
  // Every trial under way listens.
  setMaxListeners(0, controller.signal)
  const timer = setInterval(() => {
    if (existsSync(join(runDir, stopFile(job)))) controller.abort(new UsageError('The run was cancelled.'))
  }, 200).unref()
  // A worker outlives a main process that was killed. Its own death is what makes the guard clean up.
  const die = (): void => void process.kill(process.pid, 'SIGKILL')
  process.once('disconnect', die)
  return {
    signal: controller.signal,
    stopWatching: () => {
      clearInterval(timer)
      process.off('disconnect', die)
    },
  }
}
