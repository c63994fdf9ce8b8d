import { connect, isIP, type Server, type Socket } from 'node:net'
import { UsageError } from '../../system/errors.ts'

// A command's network has only its own loopback. Each host gets an address there, on which we listen and pass bytes on.
// So every client works unchanged, and TLS runs from end to end.

/** What connects to `address` and `port` in the sandbox reaches that port of `host`. */
export interface Route {
  host: string
  port: number
  address: string
}

export function routesTo(hosts: string[], label: string): Route[] {
  const parsed = hosts.map((written) => {
    const [, host = '', port] = /^([\w.-]+)(?::([1-9]\d{0,4}))?$/.exec(written.toLowerCase()) ?? []
    if (host === '' || Number(port) > 65_535 || (isIP(host) && !host.startsWith('127.'))) {
      throw new UsageError(
        `The ${label} has the host ${JSON.stringify(written)}. Give a whole name or a loopback address, with or without a port, such as api.example.com or 127.0.0.1:8080.`,
      )
    }
    return { host, ports: port ? [Number(port)] : [443, 80] }
  })
  const names = [...new Set(parsed.map(({ host }) => host))]
  const addressOf = (host: string): string =>
    isIP(host) ? host : host === 'localhost' ? '127.0.0.1' : `127.1.0.${names.indexOf(host) + 1}`
  const routes = parsed.flatMap(({ host, ports }) => ports.map((port) => ({ host, port, address: addressOf(host) })))
  return [...new Map(routes.map((route) => [`${route.address}:${route.port}`, route])).values()]
}

export function hostsFile(routes: Route[]): string {
  const named = routes.flatMap(({ host, address }) => (isIP(host) ? [] : `${address} ${host}\n`))
  return [...new Set(['127.0.0.1 localhost\n', ...named])].join('')
}

/** Node runs this in the sandbox before the command. A socket stays in the network that it was made in, whoever holds it. */
export function listenerScript(routes: Route[]): string {
  return `const left = [...${JSON.stringify(routes)}.entries()]
const next = () => {
  if (left.length === 0) process.exit()
  const [index, { port, address }] = left.pop()
  const server = require('net').createServer().listen(port, address, () => process.send(index, server, next))
}
next()`
}

/** Passes on what connects to `listener`, until `ended` aborts. */
export function forward(listener: Server, { host, port }: Route, ended: AbortSignal): void {
  const sockets = new Set<Socket>()
  listener.on('connection', (inner) => {
    inner.allowHalfOpen = true
    const outer = connect({ host, port, allowHalfOpen: true })
    for (const [from, to] of [
      [inner, outer],
      [outer, inner],
    ] as const) {
      sockets.add(from.setNoDelay())
      from.on('error', () => to.destroy()).on('close', () => sockets.delete(from))
      from.pipe(to)
    }
  })
  ended.addEventListener('abort', () => {
    listener.close()
    for (const socket of sockets) socket.destroy()
  })
}
