import { request as requestHttp } from 'node:http'
import { request as requestHttps } from 'node:https'
import { type LoopbackServer, listenOnLoopback } from '../process/loopback.ts'

/** A proxy that holds each request back for one round trip. It adds no handshakes, jitter or limit on bandwidth. */
export function startDelayProxy(target: URL, delayMs: number): Promise<LoopbackServer> {
  const send = target.protocol === 'https:' ? requestHttps : requestHttp
  return listenOnLoopback((incoming, outgoing) => {
    const forward = (): void => {
      const options = {
        method: incoming.method,
        path: incoming.url,
        headers: { ...incoming.headers, host: target.host },
      }
      const upstream = send(target.origin, options, (response) => {
        outgoing.writeHead(response.statusCode ?? 502, response.headers).flushHeaders()
        response.on('error', () => outgoing.destroy()).pipe(outgoing)
      })
      upstream.on('error', () => outgoing.destroy())
      outgoing.on('close', () => outgoing.writableFinished || upstream.destroy())
      incoming.pipe(upstream)
    }
    const timer = setTimeout(forward, delayMs)
    outgoing.on('close', () => clearTimeout(timer))
  })
}
