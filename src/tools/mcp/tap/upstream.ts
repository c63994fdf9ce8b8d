import { once } from 'node:events'
import http from 'node:http'
import net, { type Socket } from 'node:net'
import tls, { type SecureContext } from 'node:tls'
import { urlToHttpOptions } from 'node:url'
import { isSecure, routeTo } from '../../../system/network/route.ts'
import { portOf } from '../../../system/process/loopback.ts'
import type { Headers } from './http-stream.ts'

export interface Upstream {
  url: URL
  connect(): Promise<Socket>
  /** What a request through a plain proxy needs before its path, and among its headers. */
  prefix: string
  headers: Headers
}

/**
 * The way to an origin, by the same route as every other request. The tap writes on the bare socket and not through
 * undici, which would take longer to load than the whole tap, and whose time in each call would pass for the server's.
 */
export function upstreamOf(url: URL): Upstream {
  // Loading the certificates takes long, so it is done before the trial's clock starts.
  const { proxy, proxyLogin, secureContext: trust } = routeTo(url, process.env)
  if (!proxy) return { url, prefix: '', headers: {}, connect: () => dial(url, trust) }
  const headers = proxyLogin ? { 'proxy-authorization': [proxyLogin] } : {}
  if (!isSecure(url)) return { url, prefix: url.origin, headers, connect: () => dial(proxy, trust) }
  const connect = async (): Promise<Socket> => dial(url, trust, await tunnel(await dial(proxy, trust), url, headers))
  return { url, prefix: '', headers: {}, connect }
}

async function dial(url: URL, trust: SecureContext | undefined, through?: Socket): Promise<Socket> {
  const [host, port] = [urlToHttpOptions(url).hostname ?? '', portOf(url)]
  const socket = isSecure(url)
    ? tls.connect({ host, port, socket: through, secureContext: trust, servername: net.isIP(host) ? '' : host })
    : net.connect({ host, port })
  await once(socket, isSecure(url) ? 'secureConnect' : 'connect')
  return socket.setNoDelay()
}

async function tunnel(socket: Socket, to: URL, headers: Headers): Promise<Socket> {
  const path = `${to.hostname}:${portOf(to)}`
  const options = { method: 'CONNECT', path, headers: { ...headers, host: path }, createConnection: () => socket }
  const [{ statusCode }] = await once(http.request(options).end(), 'connect')
  if (statusCode === 200) return socket
  socket.destroy()
  throw new Error(`the proxy answered ${statusCode}`)
}
