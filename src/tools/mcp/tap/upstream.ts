import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import http from 'node:http'
import net, { type Socket } from 'node:net'
import { delimiter, join } from 'node:path'
import tls, { type SecureContext } from 'node:tls'
import { urlToHttpOptions } from 'node:url'
import { getProxyForUrl } from 'proxy-from-env'
import { isFile } from '../../../system/files.ts'
import type { Headers } from './http-stream.ts'

/** Where Linux distributions and macOS keep the machine's authorities. */
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem']

export interface Upstream {
  url: URL
  connect(): Promise<Socket>
  /** What a request through a plain proxy needs before its path, and among its headers. */
  prefix: string
  headers: Headers
}

let trust: SecureContext | undefined

/** The way to an origin, through the user's proxy if there is one. */
export function upstreamOf(url: URL): Upstream {
  const proxy = URL.parse(getProxyForUrl(url.origin))
  // Loading these takes long, so it is done before the trial's clock starts.
  if ([url, proxy].some(isSecure))
    trust ??= tls.createSecureContext({ ca: [...tls.rootCertificates, ...readAuthorities()] })
  if (!proxy) return { url, prefix: '', headers: {}, connect: () => dial(url) }
  const { auth } = urlToHttpOptions(proxy)
  const headers = auth ? { 'proxy-authorization': [`Basic ${Buffer.from(auth).toString('base64')}`] } : {}
  if (!isSecure(url)) return { url, prefix: url.origin, headers, connect: () => dial(proxy) }
  return { url, prefix: '', headers: {}, connect: async () => dial(url, await tunnel(proxy, url, headers)) }
}

const isSecure = (url: URL | null): boolean => url?.protocol === 'https:'
const portOf = (url: URL): number => Number(url.port || (isSecure(url) ? 443 : 80))

async function dial(url: URL, through?: Socket): Promise<Socket> {
  const [host, port] = [urlToHttpOptions(url).hostname ?? '', portOf(url)]
  const socket = isSecure(url)
    ? tls.connect({ host, port, socket: through, secureContext: trust, servername: net.isIP(host) ? '' : host })
    : net.connect({ host, port })
  await once(socket, isSecure(url) ? 'secureConnect' : 'connect')
  return socket.setNoDelay()
}

async function tunnel(proxy: URL, to: URL, headers: Headers): Promise<Socket> {
  const socket = await dial(proxy)
  const path = `${to.hostname}:${portOf(to)}`
  const options = { method: 'CONNECT', path, headers: { ...headers, host: path }, createConnection: () => socket }
  const [{ statusCode }] = await once(http.request(options).end(), 'connect')
  if (statusCode === 200) return socket
  socket.destroy()
  throw new Error(`the proxy answered ${statusCode}`)
}

/** Agents trust the machine's authorities and those that the user names. Node by itself trusts only some of them. */
function readAuthorities(): string[] {
  const { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE, SSL_CERT_DIR = '' } = process.env
  const inFolders = SSL_CERT_DIR.split(delimiter)
    .filter((dir) => existsSync(dir))
    .flatMap((dir) => readdirSync(dir).map((name) => join(dir, name)))
  return [NODE_EXTRA_CA_CERTS, SSL_CERT_FILE ?? SYSTEM_BUNDLES.find(isFile), ...inFolders].flatMap((file) =>
    file && isFile(file) ? readFileSync(file, 'utf8') : [],
  )
}
