import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { FetchLike } from '@modelcontextprotocol/client'
import type { Environment } from '../../system/process/environment.ts'
import { fetchThrough } from '../../tools/mcp/oauth/fetch.ts'
import { Tap } from '../../tools/mcp/tap/tap.ts'

/** Lets `work` reach servers as a run does: through the user's proxy, and with their certificates. */
export async function withConnection<T>(env: Environment, work: (fetchFn: FetchLike) => Promise<T>): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), 'trials-login-'))
  const tap = new Tap(dir, env)
  try {
    return await work(fetchThrough(tap))
  } finally {
    await tap.close()
    rmSync(dir, { recursive: true, force: true })
  }
}
