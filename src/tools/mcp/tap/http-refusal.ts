import type { Lease, Refusal } from '../header-source.ts'

/** The tap's end of a `HeaderSource`. The worker replaces the lease as it renews it. */
export interface Signer {
  lease: Lease
  /** Asks the worker. It never settles when the trial cannot go on. */
  renew(refusal: Refusal | null): Promise<boolean>
}

const REFUSED = /^HTTP\/1\.\d (40[13])/
const STATUS_BYTES = 'HTTP/1.1 401'.length
const CHALLENGE = /\r\nwww-authenticate:(.*)/gi

/** Holds the start of a response back until it is known whether the server has refused the credentials. */
export class RefusalScreen {
  #held: Buffer = Buffer.alloc(0)
  #isRefusal = false

  /** Gives `'passes'` or the refusal, once; else nothing. */
  push(chunk: Buffer): 'passes' | Pick<Refusal, 'status' | 'challenge'> | undefined {
    this.#held = this.#held.length === 0 ? chunk : Buffer.concat([this.#held, chunk])
    if (this.#isRefusal || this.#held.length < STATUS_BYTES) return undefined
    const [, status] = REFUSED.exec(this.#held.toString('latin1', 0, STATUS_BYTES)) ?? []
    if (status === undefined) return 'passes'
    const head = this.#head()
    if (head === '') return undefined
    this.#isRefusal = true
    return { status: Number(status), challenge: [...head.matchAll(CHALLENGE)].map(([, value]) => value?.trim()).join() }
  }

  /** All that has come. A refusal loses its challenge, which would send the agent off to log in by itself. */
  release(): Buffer {
    if (!this.#isRefusal) return this.#held
    const head = this.#head()
    return Buffer.concat([Buffer.from(head.replace(CHALLENGE, ''), 'latin1'), this.#held.subarray(head.length)])
  }

  #head(): string {
    return this.#held.toString('latin1', 0, Math.max(0, this.#held.indexOf('\r\n\r\n')))
  }
}
