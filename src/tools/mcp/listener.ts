import { setTimeout as sleep } from 'node:timers/promises'
import type { Cleanups } from '../../system/process/cleanups.ts'
import { monotonicNow } from '../../system/process/clock.ts'
import type { Guard } from '../../system/process/guard.ts'
import { acceptsConnections } from '../../system/process/loopback.ts'
import type { Command } from '../../system/process/protocol.ts'
import { describeDeath } from './config.ts'
import { RAISE_START_LIMIT } from './time-limits.ts'

/** An HTTP server's process. */
export interface Listener {
  command: Command
  /** The address at which it was found. */
  url: string
  /** Null while it runs. `at` is on the clock of `monotonicNow`, and `text` ends a sentence that begins with the server. */
  death: { at: number; code: number | null; text: string } | null
}

/**
 * Starts an HTTP server's command, and waits until one of its possible addresses takes connections or it has died. A
 * death is no throw: the agent is to meet it, as it would that of a stdio server.
 */
export async function startListener(
  guard: Guard,
  command: Command,
  { urls, startTimeoutS }: { urls: [string, ...string[]]; startTimeoutS: number },
  cleanups: Cleanups,
): Promise<Listener> {
  const { host } = new URL(urls[0])
  if (await findListening(urls)) {
    throw new Error(
      `${host} is taken by another program. Stop that one, or use the free "port" that http() passes in. If trials share this port, give the server lifetime: 'run'.`,
    )
  }
  const child = guard.spawn(command)
  cleanups.add(child.stop)
  const listener: Listener = { command, url: urls[0], death: null }
  void child.exited.then((exit) => {
    listener.death ??= { at: monotonicNow(), code: exit.code, text: describeDeath(exit, command.cwd) }
  })

  const deadline = monotonicNow() + startTimeoutS * 1000
  while (!listener.death) {
    const url = await findListening(urls)
    if (url) return Object.assign(listener, { url })
    if (monotonicNow() > deadline) {
      const text = `did not listen on ${host} within ${startTimeoutS} s. Pass it the "port" from http().\n${RAISE_START_LIMIT}`
      listener.death = { at: monotonicNow(), code: null, text }
      await child.stop()
    }
    await sleep(20)
  }
  return listener
}

async function findListening(urls: string[]): Promise<string | undefined> {
  for (const url of urls) if (await acceptsConnections(new URL(url))) return url
  return undefined
}
