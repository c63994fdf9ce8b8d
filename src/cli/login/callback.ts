import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createInterface } from 'node:readline'
import { hasCode, UsageError } from '../../system/errors.ts'
import { isForeign } from '../../system/process/loopback.ts'

const PATIENCE_MINUTES = 10

/** Where the browser comes back to. */
export interface Callback {
  url: string
  state: string
  /** The query that it came back with, or that of an address pasted into the terminal. */
  wait(): Promise<URLSearchParams>
  close(): void
}

/** With port 0, it takes a free one. */
export async function listenForCallback(port: number): Promise<Callback> {
  const state = randomBytes(24).toString('base64url')
  let settle: (outcome: URLSearchParams | null) => void = () => {}
  const outcome = new Promise<URLSearchParams | null>((resolve) => {
    settle = resolve
  })
  const queryOf = (address = ''): URLSearchParams | undefined => {
    const query = URL.parse(address.trim(), 'http://localhost')?.searchParams
    return query?.get('state') === state ? query : undefined
  }

  const server = createServer((request, response) => {
    // A form that posts to the authorization server may name it as the Origin of the redirect.
    const query = isForeign({ host: request.headers.host }) ? undefined : queryOf(request.url)
    response.writeHead(query ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' })
    if (!query) return void response.end('This is not the login that vitest-trials is waiting for.')
    response.end('You can close this tab. The terminal says how the login went.', () => settle(query))
  })
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error) => {
    if (!hasCode(error, 'EADDRINUSE')) throw error
    throw new UsageError(`Port ${port} is taken by another program. Stop that one, or choose another --callback-port.`)
  })

  return {
    // Clients are registered with this spelling for Claude Code, so the same registration serves both.
    url: `http://localhost:${(server.address() as AddressInfo).port}/callback`,
    state,
    wait: async () => {
      const timer = setTimeout(() => settle(null), PATIENCE_MINUTES * 60_000)
      const terminal = createInterface({ input: process.stdin }).on('line', (line) => {
        const query = queryOf(line)
        if (query) settle(query)
        else if (line.trim()) console.error('That is not the address that this login ended at. Paste all of it.')
      })
      const query = await outcome
      clearTimeout(timer)
      terminal.close()
      process.stdin.destroy()
      if (query) return query
      throw new UsageError(`Nobody logged in within ${PATIENCE_MINUTES} minutes. Run the command again.`)
    },
    close: () => server.close().closeAllConnections(),
  }
}
