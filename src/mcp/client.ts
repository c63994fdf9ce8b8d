import type { Guard } from '../process/guard.ts'
import type { Workspace } from '../process/workspace.ts'
import type { Endpoint } from './endpoint.ts'
import type { Use } from './session.ts'

/** Connects to a server as the CLI would, lets `use` talk to it, and hangs up. */
export async function withClient<T>(guard: Guard, endpoint: Endpoint, workspace: Workspace, use: Use<T>): Promise<T> {
  // The SDK takes about 0.1 s to load, which work that reaches no server need not wait for.
  const { holdSession } = await import('./session.ts')
  return holdSession(guard, endpoint, workspace, use)
}
