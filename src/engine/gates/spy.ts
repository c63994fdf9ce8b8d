import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs'
import { join } from 'node:path'

import type { AgentServer } from '../../core/agent.ts'

/** What a server's process is given. */
export interface Given {
  env: Record<string, string>
  args: string[]
}

/** The arguments of these scripts are a path, and the command that it then becomes. A NUL ends each variable and each argument. */
const LISTEN = 'exec "$@" 2>>"$0.log"'
const WATCH = `/usr/bin/env -0 >"$0.env" && printf '%s\\0' "$@" >"$0.args"\n${LISTEN}`

const LAST_LINES = 15
const LAST_BYTES = 2 ** 16

/** A line that was cut is left out, since half a secret would escape redaction. */
function readLastLines(file: string): string[] {
  const [descriptor, buffer] = [openSync(file, 'r'), Buffer.alloc(LAST_BYTES)]
  const start = Math.max(0, fstatSync(descriptor).size - LAST_BYTES)
  const length = readSync(descriptor, buffer, 0, LAST_BYTES, start)
  closeSync(descriptor)
  return buffer
    .toString('utf8', 0, length)
    .trim()
    .split('\n')
    .slice(start > 0 ? 1 : 0)
}

/** Stands before an agent's stdio servers, and keeps what each was given and what it wrote to standard error. */
export class Spy {
  readonly #dir: string

  constructor(dir: string) {
    this.#dir = dir
  }

  readonly watch = (server: AgentServer): AgentServer => this.#behind(WATCH, server)

  /** Keeps only the standard error. */
  readonly listen = (server: AgentServer): AgentServer => this.#behind(LISTEN, server)

  #behind(script: string, server: AgentServer): AgentServer {
    if (server.transport !== 'stdio') return server
    const args = ['-c', script, this.#path(server.name), server.command, ...server.args]
    return { ...server, command: '/bin/sh', args }
  }

  /** Null when the agent did not start the server. */
  givenTo(server: string): Given | null {
    const path = this.#path(server)
    if (!existsSync(`${path}.args`)) return null
    const read = (file: string): string[] => readFileSync(file, 'utf8').split('\0').slice(0, -1)
    const variables = read(`${path}.env`).map((entry) => entry.split(/=(.*)/s, 2))
    return { env: Object.fromEntries(variables), args: read(`${path}.args`) }
  }

  /** An agent may start a server twice, and the same words then stand twice. */
  lastWordsOf(server: string): string {
    const file = `${this.#path(server)}.log`
    const lines = existsSync(file) ? readLastLines(file) : []
    return [...new Set(lines)].slice(-LAST_LINES).join('\n')
  }

  #path(server: string): string {
    return join(this.#dir, `spied-${server}`)
  }
}
