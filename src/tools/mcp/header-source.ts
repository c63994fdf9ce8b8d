/** Headers that the tap adds to a server's requests, so that no agent sees them. */
export interface Lease {
  /** By lower-case name. */
  headers: Record<string, string>
  /** On the clock of `Date.now`; null when it is not known. */
  expiresAt: number | null
}

/** A 401 or a 403 that the tap is holding back. */
export interface Refusal {
  status: number
  /** Its WWW-Authenticate header. */
  challenge: string
  /** What the tap had added to the request. */
  sent: Lease['headers']
  /** How often the request has been sent again already. */
  retries: number
  /** False for a request that a working server may refuse, such as a probe for a newer protocol. */
  isVital: boolean
}

/** Where a server's leases come from. It lives in the worker. */
export interface HeaderSource {
  readonly lease: Lease
  /**
   * Renews the lease after a refusal or, given null, when it has run out. Returns whether the request is to be sent
   * again; if not, the agent gets the refusal. A throw makes the trial an error.
   */
  renew(refusal: Refusal | null): Promise<boolean>
  /** Keeps the lease fresh, and tells of each new one, until the returned function is called. */
  watch?(onRenewal: () => void): () => void
}

/** Where two sources give the same header, the later one wins. */
export function joinSources(sources: HeaderSource[]): HeaderSource | null {
  if (sources.length < 2) return sources[0] ?? null
  return {
    get lease() {
      const headers = Object.fromEntries(sources.flatMap(({ lease }) => Object.entries(lease.headers)))
      return { headers, expiresAt: sources.find(({ lease }) => lease.expiresAt)?.lease.expiresAt ?? null }
    },
    renew: async (refusal) => (await Promise.all(sources.map((source) => source.renew(refusal)))).includes(true),
    watch: (onRenewal) => {
      const ends = sources.map((source) => source.watch?.(onRenewal))
      return () => {
        for (const end of ends) end?.()
      }
    },
  }
}
