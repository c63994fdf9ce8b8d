import { z } from 'zod'
import { UsageError } from '../../system/errors.ts'
import { describeExit } from '../../system/process/exit.ts'
import type { Guard } from '../../system/process/guard.ts'
import type { Command } from '../../system/process/protocol.ts'
import { parseJson } from '../../system/text/json.ts'
import type { HeaderSource, Lease } from './header-source.ts'

const LIMIT_S = 10
const headersSchema = z.record(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/), z.string().regex(/^[\t -~]*$/))

/** Their values are ordinary text, which redaction would damage. */
const NO_SECRET = /^(accept|accept-\w+|content-type|user-agent|mcp-protocol-version)$/

interface Helper extends Pick<Command, 'cwd' | 'env'> {
  /** A line for the shell. */
  line: string
  label: string
  protect(name: string, value: string): void
}

/** Runs a server's `headersHelper` now, and once more for a request that the server refuses. */
export async function startHeadersHelper(guard: Guard, helper: Helper): Promise<HeaderSource> {
  let lease = await runHelper(guard, helper)
  let running: Promise<Lease> | undefined
  return {
    get lease() {
      return lease
    },
    renew: async (refusal) => {
      if (refusal?.retries !== 0) return false
      running ??= runHelper(guard, helper).finally(() => {
        running = undefined
      })
      lease = await running
      return true
    },
  }
}

async function runHelper(guard: Guard, { line, label, protect, cwd, env }: Helper): Promise<Lease> {
  const fail = (problem: string): UsageError => new UsageError(`The headersHelper of the ${label} ${problem}`)
  const output: Uint8Array[] = []
  const child = guard.spawn({ command: '/bin/sh', args: ['-c', line], env, cwd }, (chunk) => output.push(chunk))
  child.end('')
  const deadline = AbortSignal.timeout(LIMIT_S * 1000)
  deadline.addEventListener('abort', child.stop)
  const exit = await child.exited
  deadline.removeEventListener('abort', child.stop)
  if (exit.code !== 0) {
    throw fail(deadline.aborted ? `took more than ${LIMIT_S} s. It must not wait for a person.` : describeExit(exit))
  }
  const { data } = headersSchema.safeParse(parseJson(Buffer.concat(output).toString()))
  // What it printed is not shown, since it may hold a token.
  if (!data) throw fail('must print only a JSON object of one-line strings, such as {"Authorization": "Bearer …"}.')

  const headers = Object.entries(data).map(([name, value]) => [name.toLowerCase(), value] as const)
  for (const [name, value] of headers) {
    if (!NO_SECRET.test(name)) protect(name.replace(/\W/g, '_'), value.replace(/^(Bearer|Basic|token)\s+/i, ''))
  }
  return { headers: Object.fromEntries(headers), expiresAt: null }
}
