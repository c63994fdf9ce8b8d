import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { Agent as HttpAgent } from 'node:http'
import { Agent as HttpsAgent } from 'node:https'
import { delimiter, join } from 'node:path'
import tls, { type SecureContext } from 'node:tls'
import { HttpProxyAgent } from 'http-proxy-agent'
import { HttpsProxyAgent } from 'https-proxy-agent'
import { getProxyForUrl } from 'proxy-from-env'
import { isFile } from '../../config/files.ts'

/** Where Linux distributions and macOS keep the machine's authorities. */
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem']

export interface Upstream {
  agent: HttpAgent
  secureContext?: SecureContext
}

let trust: SecureContext | undefined

/** New connections to an origin, through the user's proxy if there is one. None is shared with another trial. */
export function openUpstream(origin: string): Upstream {
  const proxy = getProxyForUrl(origin)
  const options = { keepAlive: true, noDelay: true }
  if (!origin.startsWith('https:'))
    return { agent: proxy ? new HttpProxyAgent(proxy, options) : new HttpAgent(options) }
  trust ??= tls.createSecureContext({ ca: [...tls.rootCertificates, ...readAuthorities()] })
  const secure = { ...options, secureContext: trust }
  return { agent: proxy ? new HttpsProxyAgent(proxy, secure) : new HttpsAgent(secure), secureContext: trust }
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
