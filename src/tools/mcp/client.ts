import type { Client } from '@modelcontextprotocol/client'
import { z } from 'zod'
import type { Guard } from '../../system/process/guard.ts'
import { isObject, type JsonObject } from '../../system/text/json.ts'
import type { OpenServer } from './open-server.ts'
import type { Caller, Use } from './session.ts'
import type { Tap, TapUse } from './tap/tap.ts'
import type { WireEntry } from './wire.ts'

/** Connects to a server through the tap as an agent would, lets `use` talk to it, and hangs up. */
export async function withClient<T>(
  { guard, tap }: { guard: Guard; tap: Tap },
  { server, hooks, ...caller }: Pick<TapUse, 'hooks'> & Caller & { server: OpenServer },
  use: Use<T>,
): Promise<T> {
  // The SDK takes about 0.1 s to load, which work that reaches no server need not wait for.
  const { holdSession, describeHttpFailure } = await import('./session.ts')
  const wire: WireEntry[] = []
  const faults = new AbortController()
  const tapped = await tap.open({
    server,
    hooks,
    onEntries: (entries) => wire.push(...entries),
    onFault: (fault) => faults.abort(new Error(fault)),
  })
  try {
    return await holdSession(guard, tapped.endpoint, caller, use, faults.signal).finally(tapped.close)
  } catch (error) {
    faults.signal.throwIfAborted()
    if (server.endpoint.transport === 'stdio') throw error
    // The client knows only that the tap hung up.
    const lost = wire.flatMap((entry) => (entry.type === 'closed' && entry.error) || []).at(-1)
    throw new Error(describeHttpFailure(error, server.endpoint.url, lost))
  }
}

/** The SDK's own call refuses a result that does not fit the tool's output schema, and agents take it. */
export function callTool(client: Client, name: string, input: JsonObject = {}): Promise<JsonObject> {
  return client.request({ method: 'tools/call', params: { name, arguments: input } }, z.custom<JsonObject>(isObject))
}
