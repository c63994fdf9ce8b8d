import { existsSync, readdirSync, readFileSync } from 'node:fs'
import http, { type ClientRequest, type OutgoingHttpHeaders } from 'node:http'
import https from 'node:https'
import { delimiter, join } from 'node:path'
import tls, { type SecureContext } from 'node:tls'
import { urlToHttpOptions } from 'node:url'
import { HttpProxyAgent } from 'http-proxy-agent'
import { HttpsProxyAgent } from 'https-proxy-agent'
import { getProxyForUrl } from 'proxy-from-env'
import { isFile } from '../../config/files.ts'

/** Where Linux distributions and macOS keep the machine's authorities. */
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem']

export interface Upstream {
  url: URL
  request(method: string, path: string, headers: OutgoingHttpHeaders): ClientRequest
  close(): void
}

let trust: SecureContext | undefined

/** New connections to an origin, through the user's proxy if there is one. None is shared with another trial. */
export function openUpstream(url: URL): Upstream {
  const proxy = getProxyForUrl(url.origin)
  const isSecure = url.protocol === 'https:'
  if (isSecure) trust ??= tls.createSecureContext({ ca: [...tls.rootCertificates, ...readAuthorities()] })
  const [Direct, Proxied] = isSecure ? [https.Agent, HttpsProxyAgent] : [http.Agent, HttpProxyAgent]
  const options = { keepAlive: true, noDelay: true, secureContext: trust }
  const agent = proxy ? new Proxied(proxy, options) : new Direct(options)
  const { hostname, port } = urlToHttpOptions(url)
  const shared = { hostname, port, agent, secureContext: trust }
  return {
    url,
    request: (method, path, headers) => (isSecure ? https : http).request({ ...shared, method, path, headers }),
    close: () => agent.destroy(),
  }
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
