import { setTimeout as sleep } from 'node:timers/promises'
import type { Cleanups } from '../process/cleanups.ts'
import { monotonicNow } from '../process/clock.ts'
import type { Guard } from '../process/guard.ts'
import { acceptsConnections } from '../process/loopback.ts'
import type { Command, Exit } from '../process/protocol.ts'
import { describeDeath } from './config.ts'

const START_LIMIT_S = 60

/** An HTTP server's process. */
export interface Listener {
  command: Command
  /** Null while it runs. */
  exit: Exit | null
}

/** Starts an HTTP server's command, and waits until its address takes connections. */
export async function startListener(
  guard: Guard,
  command: Command,
  url: string,
  cleanups: Cleanups,
): Promise<Listener> {
  const address = new URL(url)
  if (await acceptsConnections(address)) {
    throw new Error(
      `${address.host} is taken by another program. Stop that one, or use the free "port" that http() passes in.`,
    )
  }
  const child = guard.spawn(command)
  cleanups.add(child.stop)
  const listener: Listener = { command, exit: null }
  void child.exited.then((exit) => {
    listener.exit = exit
  })

  const deadline = monotonicNow() + START_LIMIT_S * 1000
  while (!(await acceptsConnections(address))) {
    if (listener.exit) throw new Error(describeDeath(listener.exit, command.cwd))
    if (monotonicNow() > deadline) {
      await child.stop()
      throw new Error(
        `The server did not listen on ${address.host} within ${START_LIMIT_S} s. Pass it the "port" from http().`,
      )
    }
    await sleep(20)
  }
  return listener
}
