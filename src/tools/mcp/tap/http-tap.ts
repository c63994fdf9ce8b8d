import { createServer, type Socket } from 'node:net'
import { library } from '../../../system/libraries.ts'
import { listenOnFreePort } from '../../../system/process/loopback.ts'
import type { LinkSetting } from './http-link.ts'
import { HttpLink } from './http-link.ts'
import type { Signer } from './http-refusal.ts'
import { SseSessions } from './http-sessions.ts'
import { upstreamOf } from './upstream.ts'

interface HttpTapConfig extends Pick<LinkSetting, 'messages' | 'delayMs' | 'onError'> {
  url: URL
  sse: boolean
  signer: Signer | null
}

/** A loopback proxy in front of one HTTP server, for one trial. */
export class HttpTap {
  readonly #config: HttpTapConfig
  readonly #sessions: SseSessions | null
  /** By the real origin. Each has a port of its own, so that the agent keeps credentials from another as it would. */
  readonly #entrances = new Map<string, Promise<{ url: string; close(): void }>>()
  readonly #links = new Set<HttpLink>()

  constructor(config: HttpTapConfig) {
    // Now, so that no call waits for them.
    library('http-parser-js')
    library('eventsource-parser')
    this.#config = config
    this.#sessions = config.sse ? new SseSessions(this.addressOf) : null
  }

  /** The address that leads to `url` through the tap. */
  readonly addressOf = async (url: URL): Promise<string> => {
    const entrance = this.#entrances.get(url.origin) ?? this.#openEntrance(url)
    this.#entrances.set(url.origin, entrance)
    const { username, password, pathname, search } = url
    return Object.assign(new URL((await entrance).url), { username, password, pathname, search }).href
  }

  async close(): Promise<void> {
    for (const entrance of await Promise.all(this.#entrances.values())) entrance.close()
    await Promise.all([...this.#links].map((link) => link.close()))
  }

  async #openEntrance(url: URL): Promise<{ url: string; close(): void }> {
    const { messages, delayMs, onError } = this.#config
    // A redirect to another origin gets no credentials.
    const signer = url.origin === this.#config.url.origin ? this.#config.signer : null
    const shared = { messages, delayMs, onError, signer, sessions: this.#sessions, upstream: upstreamOf(url) }
    const server = createServer({ noDelay: true }, (socket: Socket) => {
      const link = new HttpLink(socket, { ...shared, entrance, addressOf: this.addressOf })
      this.#links.add(link)
      void link.closed.then(() => this.#links.delete(link))
    })
    const entrance = `http://127.0.0.1:${await listenOnFreePort(server)}`
    return { url: entrance, close: () => server.close() }
  }
}
