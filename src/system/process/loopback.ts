import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import { type AddressInfo, connect, type Server } from 'node:net'

export interface LoopbackServer {
  /** The origin, with no trailing slash. */
  url: string
  port: number
  close(): Promise<void>
}

const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i

/** A page in the user's browser can reach loopback too, by DNS rebinding or a cross-site request. */
export function isForeign({ host = '', origin }: { host?: string; origin?: string }): boolean {
  return !LOOPBACK_HOST.test(host) || (origin !== undefined && !LOOPBACK_HOST.test(origin.replace(/^https?:\/\//, '')))
}

/** Serves on a free loopback port, and refuses a foreign Host or Origin. */
export async function listenOnLoopback(listener: RequestListener): Promise<LoopbackServer> {
  const server = createServer((request, response) => {
    if (isForeign(request.headers)) response.writeHead(403).end('Foreign Host or Origin')
    else listener(request, response)
  })
  const port = await listenOnFreePort(server)
  return {
    url: `http://127.0.0.1:${port}`,
    port,
    close: async () => {
      const closed = once(server.close(), 'close')
      server.closeAllConnections()
      await closed
    },
  }
}

export async function listenOnFreePort(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return (server.address() as AddressInfo).port
}

export async function findFreePort(): Promise<number> {
  const { port, close } = await listenOnLoopback(() => {})
  await close()
  return port
}

export const portOf = ({ port, protocol }: URL): number => Number(port || (protocol === 'https:' ? 443 : 80))

export async function acceptsConnections(url: URL): Promise<boolean> {
  const socket = connect({ host: url.hostname.replace(/^\[|\]$/g, ''), port: portOf(url) })
  const accepted = await once(socket, 'connect').catch(() => null)
  socket.destroy()
  return accepted !== null
}
