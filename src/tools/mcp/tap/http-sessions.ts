/** An open event stream of the older HTTP+SSE transport. */
export interface EventStream {
  link: number
  /** Sends the agent a message on it. */
  send(text: string): void
}

/**
 * The sessions of the older HTTP+SSE transport. The agent opens an event stream, whose `endpoint` event says where to
 * post. The server accepts each post, and answers it on the stream.
 */
export class SseSessions {
  readonly #streams = new Map<string, EventStream>()
  readonly #addressOf: (url: URL) => Promise<string>

  constructor(addressOf: (url: URL) => Promise<string>) {
    this.#addressOf = addressOf
  }

  /** Takes an `endpoint` event from the stream at `base`, and gives the address that the agent is to get. */
  announce(endpoint: string, base: string, stream: EventStream): string | Promise<string> {
    const url = URL.parse(endpoint, base)
    if (!url?.protocol.startsWith('http')) return endpoint
    this.#streams.set(keyOf(url), stream)
    // Agents refuse an endpoint on another origin than the stream's, which for them is the tap's.
    return /^\s*(https?:)?\/\//i.test(endpoint) ? this.#addressOf(url) : endpoint
  }

  /** The stream that answers the posts to an address. */
  streamFor(url: string): EventStream | undefined {
    return this.#streams.get(keyOf(new URL(url)))
  }
}

const keyOf = ({ origin, pathname, search }: URL): string => origin + pathname + search
