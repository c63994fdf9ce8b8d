import { availableParallelism } from 'node:os'
import { UsageError } from '../../system/errors.ts'
import { builtModule } from '../../system/process/package.ts'

/** A helper takes about as long to start as this many small trials take to grade. */
const ITEMS_A_HELPER = 2000
const MOST_HELPERS = 4

type Works = typeof import('./worker.ts')
type Result<Name extends keyof Works> = Awaited<ReturnType<Works[Name]>>

/** Deals many items out to helper processes, and works through a few in this one. It gives a result for each share. */
export async function shareOut<Name extends keyof Works>(
  name: Name,
  whole: Parameters<Works[Name]>[0],
): Promise<Result<Name>[]> {
  const count = Math.min(availableParallelism(), MOST_HELPERS, Math.floor(whole.items.length / ITEMS_A_HELPER))
  if (count < 2) {
    // Loaded only here, so that helpers need not wait for code that this process would not run.
    const work = (await import('./worker.ts'))[name] as (share: typeof whole) => Promise<Result<Name>>
    return [await work(whole)]
  }

  const { Tinypool } = await import('tinypool')
  const pool = new Tinypool({
    filename: builtModule('pool'),
    name,
    // Two threads of one process were no faster than one.
    runtime: 'child_process',
    // V8 compiles and collects on spare cores. The helpers leave none, and end before optimised code has paid off.
    execArgv: ['--no-opt', '--single-threaded-gc'],
    // A definition may read it as it loads, and the pool passes on none by itself.
    env: process.env as Record<string, string>,
    minThreads: count,
    maxThreads: count,
  })
  const working = Array.from({ length: count }, (_, hand): Promise<Result<Name>> => {
    // In turn, since neighbours cost about the same.
    return pool.run({ ...whole, items: whole.items.filter((_, index) => index % count === hand) })
  })
  // No helper may still be writing when the caller lets go of the folder.
  await Promise.allSettled(working)
  await pool.destroy()
  // An error crosses to this process as plain data.
  return Promise.all(working).catch((error) => {
    throw new UsageError(String(error?.message ?? error))
  })
}
