import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import tls, { type SecureContext } from 'node:tls'
import { urlToHttpOptions } from 'node:url'
import { UsageError } from '../errors.ts'
import { isFile } from '../files.ts'
import type { Environment } from '../process/environment.ts'
import { portOf } from '../process/loopback.ts'
import { inheritedFrom } from '../process/workspace.ts'

/** Where Linux distributions and macOS keep the machine's authorities. */
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem']

export interface Route {
  proxy: URL | null
  /** For the Proxy-Authorization header. */
  proxyLogin: string | undefined
  /** Set when the origin or the proxy speaks TLS. */
  secureContext: SecureContext | undefined
}

export const isSecure = (url: URL | null): boolean => url?.protocol === 'https:'

/** The way to an origin, by the proxy and certificate variables of `env`. */
export function routeTo(url: URL, env: Environment): Route {
  const proxy = proxyFor(url, inheritedFrom(env))
  const auth = proxy && urlToHttpOptions(proxy).auth
  return {
    proxy,
    proxyLogin: auth ? `Basic ${Buffer.from(auth).toString('base64')}` : undefined,
    secureContext: [url, proxy].some(isSecure) ? trustOf(env) : undefined,
  }
}

/** As in curl: the lower-case variable wins, and a name in NO_PROXY covers the names below it. */
function proxyFor(url: URL, env: Environment): URL | null {
  const variable = isSecure(url) ? 'HTTPS_PROXY' : 'HTTP_PROXY'
  const address = env[variable.toLowerCase()] ?? env[variable]
  const isExempt = (entry: string): boolean =>
    entry === '*' ||
    [url.hostname, `${url.hostname}:${portOf(url)}`].some((host) => `.${host}`.endsWith(entry.replace(/^\*?\.?/, '.')))
  if (
    !address ||
    env.NO_PROXY?.toLowerCase()
      .match(/[^,\s]+/g)
      ?.some(isExempt)
  )
    return null
  const proxy = URL.parse(address.includes('://') ? address : `http://${address}`)
  if (proxy && /^https?:$/.test(proxy.protocol)) return proxy
  // The value may hold a password.
  throw new UsageError(`${variable} is not the address of an HTTP proxy. Write it as http://HOST:PORT, or unset it.`)
}

/** Making one takes long. */
const trusts = new Map<string, SecureContext>()

/** Agents trust the machine's authorities and those that the user names. Node by itself trusts only some of them. */
function trustOf({ NODE_EXTRA_CA_CERTS, SSL_CERT_FILE, SSL_CERT_DIR = '' }: Environment): SecureContext {
  const inFolders = SSL_CERT_DIR.split(delimiter)
    .filter((dir) => existsSync(dir))
    .flatMap((dir) => readdirSync(dir).map((name) => join(dir, name)))
  const files = [NODE_EXTRA_CA_CERTS, SSL_CERT_FILE || SYSTEM_BUNDLES.find(isFile), ...inFolders]
  const read = (file?: string): string[] => (file && isFile(file) ? [readFileSync(file, 'utf8')] : [])
  const trust =
    trusts.get(files.join()) ?? tls.createSecureContext({ ca: [...tls.rootCertificates, ...files.flatMap(read)] })
  trusts.set(files.join(), trust)
  return trust
}
