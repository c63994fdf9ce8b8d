import { setTimeout as sleep } from 'node:timers/promises'
import type { Cleanups } from '../process/cleanups.ts'
import { monotonicNow } from '../process/clock.ts'
import type { Guard } from '../process/guard.ts'
import { acceptsConnections } from '../process/loopback.ts'
import type { Command } from '../process/protocol.ts'
import { describeDeath } from './config.ts'

const START_LIMIT_S = 60

/** An HTTP server's process. */
export interface Listener {
  command: Command
  /** Null while it runs. `at` is on the clock of `monotonicNow`, and `text` ends a sentence that begins with the server. */
  death: { at: number; code: number | null; text: string } | null
}

/**
 * Starts an HTTP server's command, and waits until its address takes connections or it has died. A death is no throw:
 * the agent is to meet it, as it would that of a stdio server.
 */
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
  const listener: Listener = { command, death: null }
  void child.exited.then((exit) => {
    listener.death ??= { at: monotonicNow(), code: exit.code, text: describeDeath(exit, command.cwd) }
  })

  const deadline = monotonicNow() + START_LIMIT_S * 1000
  while (!listener.death && !(await acceptsConnections(address))) {
    if (monotonicNow() > deadline) {
      const text = `did not listen on ${address.host} within ${START_LIMIT_S} s. Pass it the "port" from http().`
      listener.death = { at: monotonicNow(), code: null, text }
      await child.stop()
    }
    await sleep(20)
  }
  return listener
}
